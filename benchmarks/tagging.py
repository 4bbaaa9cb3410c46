"""The tagger and the segmenter, beside python-crfsuite.

The tagger learns UPOS from EWT train, and tags the tokenised test sentences. The segmenter learns
from Japanese GSD r2.6 dev, and divides the raw test text. CRFsuite's time includes its feature
extraction. It trains by the averaged perceptron, which tags as fast as its CRF.
"""

import unicodedata
from functools import cache
from itertools import accumulate, pairwise

import pycrfsuite
import spacy
from measuring import show_speed
from spacy.lang.lex_attrs import word_shape
from spacy.tokens import Doc

TAG_FILES = [f"ud_english_ewt/en_ewt-ud-{part}.conllu" for part in ("train", "test")]
WORD_FILES = [f"ud_japanese_gsd_r2.6/ja_gsd-ud-{part}.conllu" for part in ("dev", "test")]
GRAMS = [(at, at + size) for size in (1, 2, 3) for at in range(-2, 3 - size)]


def tag_features(words):
    """Words within two tokens, two word pairs, affixes, and the neighbours' shapes and suffixes."""
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = ["<s>", "<s>", *map(word_shape, words), "</s>", "</s>"]
    return [
        [
            "bias",
            *(f"w{at}={lower[t + at]}" for at in range(-2, 3)),
            *(f"s{at}={shapes[t + at]}" for at in (-1, 0, 1)),
            *(f"b{at}={lower[t + at]}|{lower[t + at + 1]}" for at in (-1, 0)),
            *(f"p{size}={lower[t][:size]}" for size in (1, 2, 3)),
            *(f"x{size}={lower[t][-size:]}" for size in (1, 2, 3, 4)),
            *(f"n{at}={lower[t + at][-3:]}" for at in (-1, 1)),
        ]
        for t in range(2, len(words) + 2)
    ]


@cache
def character_type(character):
    name = unicodedata.name(character, "")
    scripts = {"HIRAGANA": "h", "KATAKANA": "k", "CJK": "c", "LATIN": "a", "DIGIT": "d"}
    return next((letter for script, letter in scripts.items() if script in name), "s")


def boundary_features(text):
    """1- to 3-grams of characters and their types, within two of the boundary before each."""
    padded, types = f"^^{text}$$", f"^^{''.join(map(character_type, text))}$$"
    return [
        [
            "bias",
            *(f"c{a}{b}={padded[t + a : t + b]}" for a, b in GRAMS),
            *(f"t{a}{b}={types[t + a : t + b]}" for a, b in GRAMS),
        ]
        for t in range(2, len(text) + 2)
    ]


def sentences(path):
    """Each sentence's text, words and UPOS tags."""
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        lines = block.split("\n")
        text = next(line.partition(" = ")[2] for line in lines if line.startswith("# text = "))
        rows = [row for line in lines if (row := line.split("\t"))[0].isdigit()]
        yield text, [row[1] for row in rows], [row[3] for row in rows]


def boundaries(text, words):
    """B where a word or a space begins, and I elsewhere."""
    labels, end = ["B"] * len(text), 0
    for word in words:
        start = text.index(word, end)
        end = start + len(word)
        labels[start + 1 : end] = "I" * (len(word) - 1)
    return labels


def divided(text, labels):
    edges = [0, *(k for k, label in enumerate(labels) if k and label == "B"), len(text)]
    return [text[start:end] for start, end in pairwise(edges)]


def word_f1(predicted, gold):
    def spans(corpus):
        sizes = (len("".join(word.split())) for words in corpus for word in words)
        return set(pairwise(accumulate(filter(None, sizes), initial=0)))

    return 200 * len(spans(predicted) & spans(gold)) / (len(spans(predicted)) + len(spans(gold)))


def accuracy(predicted, gold):
    right = [a == b for found, tags in zip(predicted, gold) for a, b in zip(found, tags)]
    return 100 * sum(right) / len(right)


def train_ours(bench, source, task, lang):
    folder = bench.prepare(source, task, lang=lang)
    if not (folder / "model-best").exists():
        bench.train(folder, "train.spacy", "-o", folder)
    return spacy.load(folder / "model-best")


def train_crfsuite(examples, path):
    trainer = pycrfsuite.Trainer("ap", {"max_iterations": 10}, verbose=False)
    for features, labels in examples:
        trainer.append(features, labels)
    trainer.train(str(path))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return tagger


def compare_taggers(bench):
    nlp = train_ours(bench, TAG_FILES[0], "tag", "en")
    train = ((tag_features(w), tags) for _, w, tags in sentences(bench.data / TAG_FILES[0]))
    tagger = train_crfsuite(train, bench.work / "tag/crfsuite")
    _, test, gold = zip(*sentences(bench.data / TAG_FILES[1]))

    def make_docs():
        return [Doc(nlp.vocab, words=words) for words in test]

    (ours, with_docs, theirs), (docs, _, tags) = bench.race(
        (lambda docs: list(nlp.pipe(docs)), make_docs),
        (lambda _: list(nlp.pipe(make_docs())), list),
        (lambda _: [tagger.tag(tag_features(words)) for words in test], list),
    )
    our_tags = [[token.tag_ or token.pos_ for token in doc] for doc in docs]
    scores = f"accuracy {accuracy(our_tags, gold):.2f}, {accuracy(tags, gold):.2f}"
    size = sum(map(len, test))
    show_speed("Tagger, tokenised, and CRFsuite, tokens/s", size, ours, theirs, "10x", scores)
    show_speed("  making the Docs too", size, with_docs, theirs, "", "")


def compare_segmenters(bench):
    nlp = train_ours(bench, WORD_FILES[0], "segment", "ja")
    train = sentences(bench.data / WORD_FILES[0])
    examples = ((boundary_features(text), boundaries(text, words)) for text, words, _ in train)
    tagger = train_crfsuite(examples, bench.work / "segment/crfsuite")
    texts, gold, _ = zip(*sentences(bench.data / WORD_FILES[1]))
    (ours, theirs), (docs, words) = bench.race(
        (lambda _: list(nlp.pipe(texts)), list),
        (lambda _: [divided(text, tagger.tag(boundary_features(text))) for text in texts], list),
    )
    our_words = [[token.text for token in doc] for doc in docs]
    scores = f"F1 {word_f1(our_words, gold):.2f}, {word_f1(words, gold):.2f}"
    size = sum(map(len, texts))
    show_speed("Segmenter, raw text, and CRFsuite, characters/s", size, ours, theirs, "8x", scores)
