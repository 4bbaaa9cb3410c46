import numpy as np
import pytest
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_partial.features.tokens import Tokens
from spacy_partial.learning.span_evidence import weigh_evidence
from spacy_partial.problems import Problem
from spacy_partial.stages.spans.scoring import SpanScorer
from spacy_partial.structures.sequence.span_tags import span_tags

TAGS = span_tags(("X", "Y"))
SHORT = {"_": None, ".": "O", "notX": "O|B-Y|I-Y|L-Y|U-Y", "B": "B-X|U-X", "I": "I-X|L-X"}


def allow(sentences):
    return TAGS.allow([[SHORT.get(tag, tag) for tag in sentence.split()] for sentence in sentences])


def evidence(sentences):
    vocab = Vocab()
    docs = [Doc(vocab, words=sentence.replace("_", "word").split()) for sentence in sentences]
    tokens = Tokens(docs)
    anchors = np.arange(len(tokens))[:, None]
    return weigh_evidence(Problem("chunk", TAGS, tokens, anchors, allow(sentences)))


@pytest.mark.parametrize(
    ("sentences", "labels", "one_sided"),
    [
        (["_ U-X _", "_ _ _"], ("X",), True),
        (["_ B I _"], ("X",), True),
        (["O U-X O", "_ _ _"], (), False),
        (["O U-X O"] * 50 + ["_ U-X _ U-Y"], ("X", "Y"), True),
        (["notX U-X notX", "notX notX notX", "_ _ U-Y"], ("Y",), True),
        (["O _ B _ _", "_ O _ I _"], (), False),
        (["_ _ I _ B _"], (), False),
        (["_ _ U-X _ _ _ ."], ("X",), False),
        (["_ _ U-X _ _ _ O"], (), False),
    ],
    ids=[
        "spans",
        "spans in columns",
        "complete beside raw text",
        "spans beside complete sentences",
        "complete for one label",
        "tokens at random",
        "tokens at random, with none outside",
        "spans and punctuation",
        "answers of yes and no",
    ],
)
def test_the_case_is_noticed_for_each_label(sentences, labels, one_sided):
    assert evidence(sentences)[:2] == (labels, one_sided)


def test_a_passage_that_is_one_marked_name_is_not_complete():
    assert evidence(["U-X", "O U-X", "_ U-X"]).complete.tolist() == [
        False,
        True,
        True,
        False,
        False,
    ]


def test_neither_everything_nor_nothing_has_the_most_merit():
    judge = SpanScorer(TAGS, allow(["U-X _ _ _ U-X _ _ _ U-X _ _ _"]))

    def merit(tags):
        return judge(np.array([TAGS.index[tag] for tag in tags.split()])).merit

    fair = merit("U-X O U-X O U-X O O O O O U-X O")
    assert fair == pytest.approx((2 / 3 * 2 / 4) ** 0.5)
    assert fair > merit("U-X " * 12) > merit("O " * 12) == 0
