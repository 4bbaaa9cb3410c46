"""An unspaced toy language, in which no two words share a character."""

import random
from itertools import pairwise

from spacy_partial.formats import Reading, blank_pipeline
from spacy_partial.formats.words.segmented import segmented_doc

from .toy import as_examples, train

NOUNS = ["山道", "川", "図書館", "ネコ", "学生", "海岸", "パン", "鳥"]
NEW_NOUNS = ["森", "船", "灯", "汽車", "郵便局", "煉瓦", "蒸気機関", "橋", "瓦斯", "電信"]
WORDS = ["学生", "が", "図書館", "を", "みる", "。"]
TEXT = "".join(WORDS)


def blank():
    return blank_pipeline("ja", graphemes=True)


def segmented(nlp, words):
    edges = [len("".join(words[:k])) for k in range(len(words) + 1)]
    return segmented_doc("".join(words), list(pairwise(edges)), Reading(nlp))


def sentences(nlp, count=40, seed=0, nouns=NOUNS, joined=1):
    """`joined` nouns stand side by side, where only knowing them tells their edges."""
    rng = random.Random(seed)

    def words():
        subject, thing = rng.choices(nouns, k=joined), rng.choices(nouns, k=joined)
        return [*subject, "が", *thing, "を", rng.choice(["みる", "さす", "よむ"]), "。"]

    return [segmented(nlp, words()) for _ in range(count)]


def trained_segmenter(nlp):
    nlp.add_pipe("partial_segmenter")
    return train(nlp, as_examples(nlp, sentences(nlp)))


def words(doc):
    return [token.text for token in doc]
