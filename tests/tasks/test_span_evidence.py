import numpy as np
import pytest

from spacy_partial.tasks.span_evidence import weigh_evidence
from spacy_partial.tasks.span_judge import SpanJudge
from spacy_partial.tasks.span_tags import span_tags

TAGS = span_tags(("X", "Y"))
SHORT = {"_": None, "notX": "O|B-Y|I-Y|L-Y|U-Y", "B": "B-X|U-X", "I": "I-X|L-X"}


def allow(sentences):
    return TAGS.allow([[SHORT.get(tag, tag) for tag in own.split()] for own in sentences])


@pytest.mark.parametrize(
    ("sentences", "labels", "outside_share"),
    [
        (["_ U-X _", "_ _ _"], ("X",), 0),
        (["_ B I _"], ("X",), 0),
        (["O U-X O", "_ _ _"], (), 0),
        (["O U-X O"] * 50 + ["_ U-X _ U-Y"], ("X", "Y"), 0),
        (["notX U-X notX", "notX notX notX", "_ _ U-Y"], ("Y",), 0),
        (["O _ B _ _", "_ O _ I _"], (), 0),
        (["_ _ I _ B _"], (), 0),
        (["_ _ U-X _ _ _ O"], ("X",), 0.5),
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
    ],
)
def test_the_case_is_noticed_for_each_label(sentences, labels, outside_share):
    gold = allow(sentences)
    opens = np.isin(np.arange(len(gold.mask)), gold.starts)
    assert weigh_evidence(TAGS, gold, opens)[:2] == (labels, outside_share)


def test_a_passage_that_is_one_marked_name_is_not_complete():
    gold = allow(["U-X", "O U-X", "_ U-X"])
    opens = np.isin(np.arange(5), gold.starts)
    assert weigh_evidence(TAGS, gold, opens).complete.tolist() == [False, True, True, False, False]


def test_neither_everything_nor_nothing_has_the_most_merit():
    judge = SpanJudge(TAGS, allow(["U-X _ _ _ U-X _ _ _ U-X _ _ _"]))

    def merit(tags):
        return judge(np.array([TAGS.index[tag] for tag in tags.split()])).merit

    fair = merit("U-X O U-X O U-X O O O O O U-X O")
    assert fair == pytest.approx((2 / 3 * 2 / 4) ** 0.5)
    assert fair > merit("U-X " * 12) > merit("O " * 12) == 0
