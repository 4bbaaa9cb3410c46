"""A toy corpus of tags."""

import random

from spacy.tokens import Doc

from spacy_partial import Annotation

WORDS = {
    "DET": ["the", "a"],
    "ADJ": ["old", "small", "green"],
    "NOUN": ["cat", "dog", "sailor", "bird"],
    "VERB": ["chased", "watched", "greeted"],
    "PUNCT": ["."],
}
TEXT, TAGS = "the old cat chased a dog .", ["DET", "ADJ", "NOUN", "VERB", "DET", "NOUN", "PUNCT"]


def sentences(nlp, count=40, seed=0, say=lambda word, tag: tag, gold=None):
    """`say` gives each word's labels, or None. They are marks, or `gold`: "tags" or "pos"."""
    rng, docs = random.Random(seed), []
    for _ in range(count):
        first, second = (["DET", *["ADJ"] * rng.randrange(2), "NOUN"] for _ in range(2))
        tags = [*first, "VERB", *second, "PUNCT"]
        words = [rng.choice(WORDS[tag]) for tag in tags]
        labels, spaces = list(map(say, words, tags)), [True] * (len(words) - 1) + [False]
        doc = Doc(nlp.vocab, words, spaces, **({gold: labels} if gold else {}))
        for token, label in zip(doc, labels):
            if label and not gold:
                Annotation(doc, "tag").tag(token, label)
        docs.append(doc)
    return docs


def tags(doc):
    return [token.tag_ for token in doc]
