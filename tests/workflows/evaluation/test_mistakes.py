"""What people do by mistake, or to a prediction, is noticed."""

import pytest
from pipeline import toy
from spacy.tokens import DocBin, Span

from spacy_partial import Annotation, InputError, Mark
from spacy_partial.formats.summary import check_and_describe
from spacy_partial.pipeline.config import generate_config
from spacy_partial.tasks import TASKS


def corrected(chunker):
    doc = chunker(toy.TEXT)
    first = doc.spans["chunks"][0]
    doc.spans["chunks"][0] = Span(doc, first.start, first.end, "NAME")
    [doc] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(doc.vocab)
    return doc


def test_a_corrected_prediction_is_gold_beside_marks(chunker):
    doc = corrected(chunker)
    Annotation(doc, "chunk").reject(doc[0:3])
    marks = TASKS["chunk"].marks(doc)
    assert ("NAME",) in [mark.labels for mark in marks]
    assert {mark.source for mark in marks} == {"person"}


def test_a_correction_outlives_another_run(chunker):
    assert toy.chunks(chunker(corrected(chunker)))[0] == ("Mary", "NAME")


def test_an_unchanged_prediction_is_the_models(chunker):
    assert {mark.source for mark in TASKS["chunk"].marks(chunker(toy.TEXT))} == {"model"}


@pytest.mark.parametrize("gap", ["\n\n", "\r\r", " \r\n\r\n", "\u2029"])
def test_no_chunk_crosses_an_empty_line(chunker, gap):
    assert ("the cat", "NP") in toy.chunks(chunker("Mary followed the cat ."))
    chunks = toy.chunks(chunker(f"Mary followed the{gap}cat ."))
    assert not any(gap.strip(" ") in text for text, _ in chunks)


@pytest.mark.parametrize(
    ("task", "mark", "message"),
    [
        ("chunk", Mark("span", 0, 2, ("_",)), "Give none if it is unknown"),
        ("chunk", Mark("span", 0, 2, ("O",)), "outside mark"),
        ("srl", Mark("predicate", 0, 2, ("ARG0",)), "link of a role"),
        ("temporal", Mark("event", 0, 2, ("BEFORE",)), "link of a relation"),
    ],
)
def test_labels_that_cannot_be_meant_are_refused(english, task, mark, message):
    with pytest.raises(InputError, match=message):
        Annotation(english("We sang"), task).add([mark])


def test_arguments_of_the_wrong_type_are_named(english):
    doc = english("We all sang")
    with pytest.raises(InputError, match="'NP' is no part"):
        Annotation(doc, "chunk").either(doc[0:1], doc[0:2], "NP")
    with pytest.raises(InputError, match="5 is no label"):
        Annotation(doc, "chunk").span(doc[0], 5)


def test_converting_warns_of_doubtful_labels_and_unread_groups(english):
    doc, other = english("We ate and sang"), english("We sang")
    Annotation(doc, "chunk").span(doc[0], "B-NP")
    Annotation(doc, "temporal").relation(doc[1], doc[3], "before")
    other.spans["phrases"] = [Span(other, 0, 1, "NP")]
    assert "B-NP look like tags" in " ".join(check_and_describe([doc]))
    assert "not those of a built-in table" in " ".join(check_and_describe([doc]))
    assert "span groups (phrases)" in " ".join(check_and_describe([other]))


def test_a_table_that_no_config_can_hold_is_refused(tmp_path):
    path = tmp_path / "table.json"
    path.write_text('{"inverse": {"IS.AFTER": "BEFORE"}, "compose": {}}')
    with pytest.raises(InputError, match="full stop"):
        generate_config([TASKS["temporal"]], "en", "sparse", ["words"], str(path))
