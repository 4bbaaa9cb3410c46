"""The chunker on CoNLL-2000, beside python-crfsuite and spaCy's `ner`.

All learn from words alone, on the same 90% of the training file. CRFsuite's times include its
feature extraction. Ours for training is the whole `spacy train` command.
"""

from itertools import accumulate

import pycrfsuite
import spacy
from measuring import show, show_speed
from spacy.lang.lex_attrs import word_shape
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

FILES = ["conll2000/train.txt", "conll2000/test.txt"]
NER_SENTENCES = 4_000  # the peer's speed hardly depends on how long it has trained


def crfsuite_features(words):
    """Words and shapes within two tokens, two word pairs, and affixes of up to three letters."""
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = ["<s>", "<s>", *map(word_shape, words), "</s>", "</s>"]
    return [
        [
            "bias",
            *(f"w{at}={lower[t + at]}" for at in range(-2, 3)),
            *(f"s{at}={shapes[t + at]}" for at in range(-2, 3)),
            *(f"b{at}={lower[t + at]}|{lower[t + at + 1]}" for at in (-1, 0)),
            *(f"p{size}={lower[t][:size]}" for size in (1, 2, 3)),
            *(f"x{size}={lower[t][-size:]}" for size in (1, 2, 3)),
        ]
        for t in range(2, len(words) + 2)
    ]


def to_bio(length, chunks):
    tags = ["O"] * length
    for start, end, label in chunks:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    return tags


def from_bio(tags):
    chunks = []
    for t, (before, tag) in enumerate(zip(["O", *tags], tags)):
        if tag[0] == "I" and before[2:] == tag[2:]:
            chunks[-1] = (chunks[-1][0], t + 1, tag[2:])
        elif tag != "O":
            chunks.append((t, t + 1, tag[2:]))
    return set(chunks)


def f1(predicted, test):
    right = sum(len(found & gold) for found, (_, gold) in zip(predicted, test))
    return 200 * right / (sum(map(len, predicted)) + sum(len(gold) for _, gold in test))


def prepared(bench):
    return bench.prepare(FILES[0], "chunk", "--format=conll")


def trained(bench):
    folder = prepared(bench)
    if not (folder / "model-best").exists():
        bench.train(folder, "train.spacy", "-o", folder)
    return folder / "model-best"


def columns(path):
    """Each sentence's words, and its chunks as (start, end, label)."""
    for block in path.read_text("utf-8").strip().split("\n\n"):
        words, _, tags = zip(*map(str.split, block.splitlines()))
        yield list(words), from_bio(tags)


def test_set(bench):
    return list(columns(bench.data / FILES[1]))


def training_set(bench):
    """The sentences of the training file that `split` left to us."""
    docs = DocBin().from_disk(prepared(bench) / "train.spacy").get_docs(spacy.Vocab())
    ours = {doc.user_data["meta"]["line"] for doc in docs}
    lines = accumulate((len(words) + 1 for words, _ in columns(bench.data / FILES[0])), initial=1)
    return [
        sentence for line, sentence in zip(lines, columns(bench.data / FILES[0])) if line in ours
    ]


def train_crfsuite(train, path):
    trainer = pycrfsuite.Trainer("lbfgs", {"c2": 0.1, "max_iterations": 100}, verbose=False)
    for words, chunks in train:
        trainer.append(crfsuite_features(words), to_bio(len(words), chunks))
    trainer.train(str(path))


def against_crfsuite(bench):
    folder, test = prepared(bench), test_set(bench)
    our_training, megabytes = bench.train(folder, "train.spacy", "-o", folder)
    their_training, _ = bench.timed(train_crfsuite, training_set(bench), folder / "crfsuite")
    nlp, tagger = spacy.load(folder / "model-best"), pycrfsuite.Tagger()
    tagger.open(str(folder / "crfsuite"))

    def make_docs():
        return [Doc(nlp.vocab, words=words) for words, _ in test]

    (ours, with_docs, theirs), (docs, _, tags) = bench.race(
        (lambda docs: list(nlp.pipe(docs)), make_docs),
        (lambda _: list(nlp.pipe(make_docs())), list),
        (lambda _: [tagger.tag(crfsuite_features(words)) for words, _ in test], list),
    )
    found = [{(s.start, s.end, s.label_) for s in doc.spans["chunks"]} for doc in docs]
    accuracy = f"F1 {f1(found, test):.2f}, {f1(list(map(from_bio, tags)), test):.2f}"
    size = sum(map(len, docs))
    show_speed("Chunker, tokenised, and CRFsuite, tokens/s", size, ours, theirs, "10x", accuracy)
    show_speed("  making the Docs too", size, with_docs, theirs, "", "")
    cells = f"{our_training:.1f}", f"{their_training:.1f}", f"{their_training / our_training:.1f}x"
    show("`spacy train`, and L-BFGS, seconds", *cells, "7x", accuracy)
    show("  peak MB", f"{megabytes:.0f}")


def train_ner(train):
    fix_random_seed(0)
    nlp, examples = spacy.blank("en"), []
    ner = nlp.add_pipe("ner")
    for label in sorted({label for _, chunks in train for _, _, label in chunks}):
        ner.add_label(label)
    for words, chunks in train[:NER_SENTENCES]:
        reference = Doc(nlp.vocab, words=words)
        reference.ents = [Span(reference, *chunk) for chunk in chunks]
        examples.append(Example(nlp.make_doc(reference.text), reference))
    optimizer = nlp.initialize(lambda: examples)
    for batch in minibatch(examples, 16):
        nlp.update(batch, sgd=optimizer)
    return nlp


def against_ner(bench):
    """Both sides tokenise the text, and are scored by character offsets."""
    nlp, peer, gold = spacy.load(trained(bench)), train_ner(training_set(bench)), []
    for words, chunks in test_set(bench):
        doc = Doc(nlp.vocab, words=words)
        gold.append((doc.text.strip(), offsets(Span(doc, *chunk) for chunk in chunks)))
    texts = [text for text, _ in gold]
    (ours, theirs), (docs, their_docs) = bench.race(
        (lambda texts: list(nlp.pipe(texts)), texts.copy),
        (lambda texts: list(peer.pipe(texts)), texts.copy),
        passes=3,
    )
    our_f1 = f1([offsets(doc.spans["chunks"]) for doc in docs], gold)
    their_f1 = f1([offsets(doc.ents) for doc in their_docs], gold)
    accuracy = f"F1 {our_f1:.2f}, {their_f1:.2f} (one pass over {NER_SENTENCES:,} sentences)"
    size = sum(map(len, docs))
    show_speed("Chunker, raw text, and spaCy's ner, tokens/s", size, ours, theirs, "20x", accuracy)


def offsets(spans):
    return {(span.start_char, span.end_char, span.label_) for span in spans}
