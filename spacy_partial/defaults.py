"""Settings that configs and experiments share. docs/results.md says how they were chosen."""

LEARN_RATE = {
    "chunk": 0.25,
    "ner": 0.25,
    "srl": 0.15,
    "temporal": 0.1,
    "tag": 0.25,
    "segment": 0.25,
}
L2 = {"chunk": 0.0, "ner": 0.0, "srl": 0.0, "temporal": 3.0, "tag": 0.0, "segment": 0.0}
EPOCHS, BATCHES_AN_EPOCH = 6, 250
FEWER_EPOCHS = {"chunk": 3}  # in a config; its dev score rises no further
DROPOUT = 0.1
WORD_DROPOUT = {"ner": 0.4}  # names are often new, and unmarked ones must not be learned by heart
TIME_LIMIT = 5.0  # seconds for one document's temporal relations
TRUST = 4.0  # nats by which a correcting component at first favours the earlier label
CONFIRMED_REACH = 3  # tokens either side of a correction whose earlier tags count as checked
MAX_ROWS = 2_000_000
