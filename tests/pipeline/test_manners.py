"""Our components among others, and their findings in what spaCy does to a Doc."""

import pickle

import pytest
import spacy
from pipeline import toy
from spacy.cli.debug_model import debug_model
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example
from spacy.util import load_config_from_str, load_model_from_config

from spacy_partial import Annotation, InputError
from spacy_partial.formats import write_corpora
from spacy_partial.pipeline.config import generate_config
from spacy_partial.pipeline.factories import make_corpus
from spacy_partial.registry import TASKS


def test_a_scorer_adds_to_the_scores(chunker):
    spacy.registry.scorers("tests.counting.v1")(
        lambda: lambda examples, labels, **_: {"n": len(examples) * len(labels), "chunk_p": -1}
    )
    nlp = spacy.blank("xx")
    pipe = nlp.add_pipe("partial_chunker", config={"scorer": {"@scorers": "tests.counting.v1"}})
    pipe.from_bytes(chunker.get_pipe("partial_chunker").to_bytes())
    scores = nlp.evaluate(toy.as_examples(nlp, toy.stories(nlp, ["chunk"], 4)))
    assert (scores["n"], scores["chunk_p"], scores["chunk_f"]) == (12, -1, 1.0)


@pytest.mark.parametrize(("task", "model"), [("srl", "sparse"), ("chunk", "cnn")])
def test_debug_model(task, model, corpora, capsys):
    paths = {"paths.train": str(corpora[1]), "paths.dev": str(corpora[1])}
    config = load_config_from_str(generate_config([TASKS[task]], "xx", model, ["words"]), paths)
    nlp = load_model_from_config(config, auto_fill=True)
    pipe, settings = nlp.get_pipe(TASKS[task].factory), {"print_prediction": True}
    debug_model(config.interpolate(), config["training"], nlp, pipe, print_settings=settings)
    printed = capsys.readouterr().out
    assert "Scores(" in printed
    assert "model looks good" in printed


def test_marks_on_spans_only_give_no_flattering_f1(chunker, caplog):
    # A component warns once, and the shared one may have done so already.
    nlp = spacy.blank("en")
    nlp.add_pipe("partial_chunker").from_bytes(chunker.get_pipe("partial_chunker").to_bytes())
    gold = nlp.make_doc(toy.TEXT)
    Annotation(gold, "chunk").span(gold[:1], "NP")
    for _ in range(2):
        scores = nlp.evaluate(toy.as_examples(nlp, [gold]))
    assert (scores["chunk_r"], scores["chunk_f"]) == (1, 1 / 4)
    assert scores["chunk_coverage"] == 1 / 7
    assert caplog.text.count("lower bound") == 1


def test_a_dev_document_may_pass_spacys_max_length(chunker, tmp_path):
    nlp = pickle.loads(pickle.dumps(chunker))
    write_corpora({tmp_path / "dev.spacy": toy.stories(nlp, ["chunk"], 2)})
    nlp.max_length = 10
    assert nlp.evaluate(make_corpus(tmp_path / "dev.spacy")(nlp))["chunk_f"] == 1


def test_a_dollar_never_reaches_a_config(chunker, tmp_path, monkeypatch):
    (tmp_path / "a$1").mkdir()
    chunker.to_disk(tmp_path / "a$1/base")
    with pytest.raises(InputError, match=r"cannot hold the \$"):
        generate_config(
            [TASKS["chunk"]], "en", "sparse", ["words"], base=str(tmp_path / "a$1/base")
        )
    monkeypatch.chdir(tmp_path / "a$1")
    assert 'base = "base"' in generate_config(
        [TASKS["chunk"]], "en", "sparse", ["words"], base="base"
    )


PORT = "Port Erin sank on Monday"


def taught(factory, **gold):
    """A pipeline that has learned one sentence."""

    def docs(nlp):
        return [Example.from_dict(nlp.make_doc(PORT), gold).reference]

    return toy.trained(factory, docs, "xx", epochs=4)


@pytest.fixture(scope="module")
def places():
    return taught("partial_entity_recognizer", entities=[(0, 9, "LOC")])


@pytest.fixture(scope="module")
def tagger():
    return taught("partial_tagger", tags=["N", "N", "V", "P", "N"])


def entities(doc):
    return [(span.text, span.label_, span._.entity_probability) for span in doc.ents]


def scored(group):
    return [
        (span.text, span.label_, p) for span, p in zip(group, group.attrs["scores"], strict=True)
    ]


def through_docbin(doc):
    return next(DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(spacy.Vocab()))


def merged(doc, start, end):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[start:end])
    return doc


def in_turn(factory, *pipelines):
    nlp = spacy.blank("xx")
    for number, source in enumerate(pipelines):
        saved = source.get_pipe(factory).to_bytes()
        nlp.add_pipe(factory, name=f"number{number}").from_bytes(saved)
    return nlp


def test_a_second_recogniser_keeps_the_firsts_entities(places):
    dates = taught("partial_entity_recognizer", entities=[(18, 24, "DATE")])
    nlp = in_turn("partial_entity_recognizer", places, dates)
    doc = nlp(PORT)
    assert entities(doc)[0] == entities(places(PORT))[0]
    assert [row[:2] for row in entities(doc)] == [("Port Erin", "LOC"), ("Monday", "DATE")]
    assert 0.5 < entities(doc)[1][2] < 1
    assert [span.text for span in nlp(through_docbin(doc)).ents] == ["Port Erin", "Monday"]


def test_a_second_chunker_keeps_the_firsts_chunks():
    first, second = (
        taught("partial_chunker", spans={"chunks": [chunk]})
        for chunk in [(0, 9, "A"), (18, 24, "B")]
    )
    doc, alone = in_turn("partial_chunker", first, second)(PORT), first(PORT)
    assert toy.chunks(doc) == [("Port Erin", "A"), ("Monday", "B")]
    assert scored(doc.spans["chunks"])[:1] == scored(alone.spans["chunks"])


def test_a_second_relation_extractor_keeps_the_firsts_relations():
    def found(nlp):
        doc = nlp.make_doc(PORT)
        doc.ents = [doc.char_span(0, 9, "LOC"), doc.char_span(18, 24, "DATE")]
        return doc

    def taught_only(label):
        def docs(nlp):
            said = Annotation(doc := found(nlp), "relation")
            said.relation(*doc.ents, label)
            said.complete()
            return [doc]

        return toy.trained("partial_relation_extractor", docs, "xx", epochs=4)

    def relations(doc):
        return sorted((each.label, each.probability) for each in doc._.relations)

    first, second = taught_only("at"), taught_only("before")
    nlp = in_turn("partial_relation_extractor", first, second, first)
    expected = relations(first(found(first))) + relations(second(found(second)))
    doc = nlp(found(nlp))
    assert [label for label, _ in expected] == ["at", "before"]
    assert relations(doc) == relations(nlp(through_docbin(doc))) == expected


def test_a_second_labeller_replaces_the_firsts_frames_aloud(labeller):
    with pytest.warns(UserWarning, match="number1 replaced the srl predictions of number0"):
        in_turn("partial_srl", labeller, labeller)(toy.TEXT)


def test_a_second_tagger_keeps_the_firsts_tags(tagger):
    other = taught("partial_tagger", tags=["X", "Y", "X", "Y", "X"])
    docs = in_turn("partial_tagger", tagger, other)(PORT), tagger(PORT)
    both, alone = ([(token.tag_, token._.tag_probability) for token in doc] for doc in docs)
    assert both == alone


def test_probabilities_survive_a_plain_docbin_and_merging(places, tagger):
    doc = tagger.get_pipe("partial_tagger")(places(PORT))
    found, tags = entities(doc), [token._.tag_probability for token in doc]
    assert all(0 < p < 1 for p in [found[0][2], *tags])
    for each, expected in [(through_docbin(doc), tags), (merged(doc, 0, 2), [None, *tags[2:]])]:
        assert (entities(each), [token._.tag_probability for token in each]) == (found, expected)
    doc[1].tag_ = "N"
    assert doc[1]._.tag_probability is None


@pytest.mark.parametrize("copy", [lambda doc: doc, through_docbin, Doc.copy])
def test_findings_stay_on_their_words_when_tokens_merge(copy, chunker, labeller, orderer):
    for nlp in (chunker, labeller, orderer):
        before, doc = nlp(toy.TEXT), merged(merged(nlp(toy.TEXT), 9, 11), 2, 4)
        task, doc = nlp.pipeline[0][1].task, copy(doc)
        assert task.output(doc) == task.output(before) != []
        for key, group in before.spans.items():
            assert scored(doc.spans[key]) == scored(group)


def test_a_chunk_that_is_merged_across_is_dropped_aloud(chunker):
    before, doc = chunker(toy.TEXT), merged(chunker(toy.TEXT), 1, 3)
    expected = scored(before.spans["chunks"])
    with pytest.warns(UserWarning, match="Spans were dropped"):
        assert scored(doc.spans["chunks"]) == [expected[0], *expected[3:]]
    assert chunker.get_pipe("partial_chunker").task.constraints(doc) == []
    assert len(chunker(toy.TEXT).spans["chunks"]) == len(expected)


def test_output_shows_what_a_later_component_did_to_the_chunks(chunker):
    task = chunker.get_pipe("partial_chunker").task
    for edit in ("", "replace", "add", "delete and add"):
        doc = chunker(toy.TEXT)
        group, other = doc.spans["chunks"], Span(doc, 0, 2, "X")
        if "replace" in edit:
            group[0] = other
        if "delete" in edit:
            del group[1]  # spaCy corrupts its memory on deleting the first
        if "add" in edit:
            group.append(other)
        assert task.output(doc) == task.output(through_docbin(doc))
        assert any(mark.labels == ("X",) for mark in task.output(doc)) == bool(edit)


def test_a_part_of_a_doc_says_what_it_lost(places, labeller):
    doc = places(f"{PORT} {PORT}")
    with pytest.warns(UserWarning, match="no entity probabilities.*as_doc"):
        assert entities(doc[5:].as_doc(copy_user_data=True)) == [("Port Erin", "LOC", None)]
    with pytest.warns(UserWarning, match="no srl findings.*as_doc"):
        assert labeller(toy.TEXT)[:5].as_doc()._.frames == []
