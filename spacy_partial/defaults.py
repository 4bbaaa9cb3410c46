"""Settings that all tasks share. Each task has its own in `Task.defaults`."""

BATCHES_AN_EPOCH = 250
DROPOUT = 0.1
TRUST = 4.0  # nats by which a correcting component at first favours the earlier label
MAX_ROWS = 2_000_000


READING = 0.1  # the usual cost of reading a token, where an answer costs 1
FROZEN_STEPS = 600
