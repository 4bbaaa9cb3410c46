import pytest
from pipeline import toy
from typer.testing import CliRunner

from spacy_partial import Annotation
from spacy_partial.cli import app
from spacy_partial.formats import read_corpus, write_corpora
from spacy_partial.stages.corpus import encode_corpus
from spacy_partial.tasks import TASKS
from spacy_partial.workflows.fill import fill

FIXTURES = {"chunk": "chunker", "srl": "labeller", "temporal": "orderer"}


@pytest.fixture(params=FIXTURES)
def task(request):
    return request.param


@pytest.fixture
def nlp(task, request):
    return request.getfixturevalue(FIXTURES[task])


def marks(docs, task):
    return [set(Annotation(doc, task).marks) for doc in docs]


def decided_labels(docs, task):
    """Each stage's labels. Fails unless the marks leave one for every variable, and none clash."""
    labels = []
    for stage in TASKS[task].stages:
        corpus = encode_corpus(stage, docs, [Annotation(doc, task).marks for doc in docs])
        assert not corpus.skipped
        assert corpus.decided().all()
        chosen = corpus.structure.possible(corpus.evidence).argmax(axis=1)
        labels.append([corpus.structure.labels[label] for label in chosen])
    return labels


def test_given_marks_stay_and_a_models_complete_them(nlp, task):
    docs = toy.stories(nlp, [task], 20, seed=5, known=0.4)
    given = marks(docs, task)
    n_added = fill(nlp, docs)
    assert all(old <= new for old, new in zip(given, marks(docs, task)))
    added = [mark for old, new in zip(given, marks(docs, task)) for mark in new - old]
    assert {mark.source for mark in added} == {"model"}
    predictions = [mark for mark in added if mark.kind != "complete"]
    assert len(predictions) == n_added > 0
    assert all(0 < mark.probability <= 1 for mark in predictions)
    assert decided_labels(docs, task) == decided_labels(toy.stories(nlp, [task], 20, seed=5), task)


def test_unannotated_and_empty_documents(nlp, task):
    gold = toy.stories(nlp, [task], 5, seed=5)
    docs = [nlp.make_doc(doc.text) for doc in gold]
    empty = nlp.make_doc("")
    fill(nlp, [empty, *docs])
    assert marks([empty], task) == [set()]
    assert {mark.source for by_doc in marks(docs, task) for mark in by_doc} == {"model"}
    assert decided_labels(docs, task) == decided_labels(gold, task)


def test_a_complete_or_filled_corpus_gains_nothing(nlp, task):
    partial = toy.stories(nlp, [task], 10, seed=5, known=0.4)
    fill(nlp, partial)
    for docs in (toy.stories(nlp, [task], 10, seed=5), partial):
        before = marks(docs, task)
        assert fill(nlp, docs) == 0
        assert marks(docs, task) == before


@pytest.mark.parametrize("familiar", [True, False])
def test_a_given_label_beats_the_model(nlp, task, familiar):
    doc = nlp.make_doc(toy.TEXT)
    said = Annotation(doc, task)
    if task == "chunk":
        said.span(doc[0:2], "ADVP" if familiar else "NEW")
    elif task == "srl":
        said.role(doc[1], doc[0:1], "ARG1" if familiar else "ARG4")
    else:  # from the later event to the earlier one
        said.relation(doc[8], doc[1], "BEFORE" if familiar else "EQUAL")
    [given] = said.marks
    fill(nlp, [doc])
    rivals = [
        mark
        for mark in said.marks
        if mark.kind == given.kind and {mark[1:3], mark.link} == {given[1:3], given.link}
    ]
    assert rivals == [given]
    assert all(decided_labels([doc], task))


def test_sets_of_tags_and_alternatives_are_decided(chunker):
    doc = chunker.make_doc(toy.TEXT)
    said = Annotation(doc, "chunk").tag(doc[5], "O|B-VP").tag(doc[0], "B-NP|B-VP")
    said.either(doc[2:4], doc[3:4], labels="NP").span(doc[6:8], "NP|VP").reject(doc[9:10])
    fill(chunker, [doc])
    assert all(decided_labels([doc], "chunk"))
    found = [m for m in said.marks if m.kind == "span" and m.source == "model"]
    assert [(doc.text[m.start : m.end], *m.labels) for m in found] == toy.CHUNKS


@pytest.mark.parametrize("suffix", [".jsonl", ".spacy"])
def test_the_command_writes_what_fill_makes(nlp, task, suffix, tmp_path):
    docs = [*toy.stories(nlp, [task], 8, seed=5, known=0.4), nlp.make_doc(toy.TEXT)]
    source, output = tmp_path / f"partial{suffix}", tmp_path / f"filled{suffix}"
    write_corpora({source: docs})
    nlp.to_disk(tmp_path / "model")
    arguments = ["fill", tmp_path / "model", source, "--output", output]
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    assert f"with {fill(nlp, docs)} predictions added" in result.output
    assert marks(read_corpus(output, nlp), task) == marks(docs, task)


def test_the_command_never_overwrites_its_input(chunker, tmp_path):
    source = tmp_path / "partial.spacy"
    write_corpora({source: toy.stories(chunker, ["chunk"], 2, known=0.4)})
    chunker.to_disk(tmp_path / "model")
    result = CliRunner().invoke(app, ["fill", f"{tmp_path}/model", str(source), f"-o{source}"])
    assert result.exit_code == 1
    assert "is an input" in result.output
