import numpy as np
import pytest
import spacy
from pipeline import toy

from spacy_partial import Annotation, InputError
from spacy_partial.formats import write_corpora
from spacy_partial.workflows import distilling
from spacy_partial.workflows.distilling import distill


@pytest.fixture(autouse=True)
def _few_steps(monkeypatch):
    monkeypatch.setattr("spacy_partial.defaults.BATCHES_AN_EPOCH", 20)


def raw(english, task, count=40, seed=5):
    return [english.make_doc(doc.text) for doc in toy.stories(english, [task], count, seed)]


def student_of(teacher, docs, folder):
    teacher.to_disk(folder / "teacher")
    write_corpora({folder / "raw.spacy": docs})
    distill(str(folder / "teacher"), folder / "raw.spacy", folder / "student")
    return spacy.load(folder / "student")


@pytest.mark.parametrize(
    ("fixture", "task", "read"), [("chunker", "chunk", toy.chunks), ("labeller", "srl", toy.frames)]
)
def test_the_student_finds_what_the_teacher_does(request, english, tmp_path, fixture, task, read):
    teacher = request.getfixturevalue(fixture)
    student = student_of(teacher, raw(english, task), tmp_path)
    texts = [doc.text for doc in raw(english, task, 10, seed=6)]
    expected = [read(teacher(text)) for text in texts]
    assert all(expected)
    assert sum(read(student(text)) == found for text, found in zip(texts, expected)) >= 9


def test_marks_overrule_the_teacher_and_add_labels(chunker, english, tmp_path):
    docs = raw(english, "chunk")
    for doc in docs:
        chunked = chunker(doc.text)
        for chunk in chunked.spans["chunks"]:
            if chunk.label_ == "VP":
                Annotation(doc, "chunk").span(doc[chunk.start : chunk.end], "ACTION")
    found = toy.chunks(student_of(chunker, docs, tmp_path)(docs[0].text))
    renamed = {"VP": "ACTION"}
    assert found == [(text, renamed.get(x, x)) for text, x in toy.chunks(chunker(docs[0].text))]


def test_the_evidence_holds_the_teachers_probabilities(chunker, english):
    pipe, docs = chunker.get_pipe("partial_chunker"), [english.make_doc("zork blah frob")]
    problem, scores = pipe.beliefs(docs, pipe.task.stages[0], [[]])
    probabilities = np.exp(distilling._weighted(problem, scores).evidence.log_weights)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-3)
    assert probabilities.max(axis=1).min() < 0.95


def test_any_pipeline_that_sets_entities_can_teach_from_plain_text(tmp_path):
    teacher = spacy.blank("en")
    teacher.add_pipe("entity_ruler").add_patterns([{"label": "PORT", "pattern": "Velmor"}])
    teacher.tokenizer.add_special_case("toVelmor", [{"ORTH": "to"}, {"ORTH": "Velmor"}])
    teacher.to_disk(tmp_path / "teacher")
    (tmp_path / "raw.txt").write_text("We sailed to Velmor\nVelmor lay in fog\nWe sailed home\n")
    distill(str(tmp_path / "teacher"), tmp_path / "raw.txt", tmp_path / "student")
    student = spacy.load(tmp_path / "student")
    assert student.pipe_names == ["partial_entity_recognizer"]
    assert [(e.text, e.label_) for e in student("We sailed toVelmor").ents] == [("Velmor", "PORT")]


@pytest.mark.parametrize(
    ("output", "complaint"),
    [
        ("teacher", "is an input"),
        ("notes", "holds the input"),
        ("student", "sets no entities or tags"),
    ],
)
def test_nothing_is_overwritten_and_a_teacher_must_find_something(tmp_path, output, complaint):
    spacy.blank("en").to_disk(tmp_path / "teacher")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/raw.txt").write_text("Fog")
    with pytest.raises(InputError, match=complaint):
        distill(str(tmp_path / "teacher"), tmp_path / "notes/raw.txt", tmp_path / output)
    assert not (tmp_path / "student").exists()
