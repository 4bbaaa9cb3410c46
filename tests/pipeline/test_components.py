"""What all three components promise."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import spacy
from pipeline import toy
from spacy.tokens import Doc, DocBin
from spacy.tokens.underscore import Underscore
from spacy.training import Example

from spacy_partial import Annotation, InputError

PIPELINES = {"chunk": "chunker", "srl": "labeller", "temporal": "orderer"}
FACTORIES = {"chunk": "partial_chunker", "srl": "partial_srl", "temporal": "partial_temporal"}
READ = {"chunk": toy.chunks, "srl": toy.frames, "temporal": toy.relations}
EXPECTED = {"chunk": toy.CHUNKS, "srl": toy.FRAMES, "temporal": toy.RELATIONS}
ODD_TEXTS = ["", " ", "\n\n", ".", "chased", " \tMary  chased\n\na dog ", "猫 chased 🐭 ."]


@pytest.fixture(params=PIPELINES)
def task(request):
    return request.param


@pytest.fixture
def nlp(task, request):
    return request.getfixturevalue(PIPELINES[task])


@pytest.fixture
def fresh(task):
    nlp = spacy.blank("en")
    nlp.add_pipe(FACTORIES[task])
    return nlp


def test_partial_labels_teach_the_whole_structure(nlp, task):
    assert READ[task](nlp(toy.TEXT)) == EXPECTED[task]


@pytest.mark.parametrize("known", [1.0, 0.5])
def test_evaluate(nlp, task, known):
    scores = nlp.evaluate(toy.as_examples(nlp, toy.stories(nlp, [task], 20, seed=1, known=known)))
    assert scores[f"{task}_f"] > 0.8
    assert (scores[f"{task}_coverage"] == 1) == (known == 1)
    assert all(0 <= v <= 1 for key, v in scores.items() if key != "speed" and v is not None)
    assert set(nlp.get_pipe_meta(FACTORIES[task]).default_score_weights) <= set(scores)


def test_saving_changes_no_output(nlp, fresh, tmp_path):
    nlp.to_disk(tmp_path)
    copies = spacy.load(tmp_path), fresh.from_bytes(nlp.to_bytes()), pickle.loads(pickle.dumps(nlp))
    assert [toy.outputs(copy(toy.TEXT)) for copy in copies] == [toy.outputs(nlp(toy.TEXT))] * 3


def test_outputs_survive_docbin_pickling_and_copying(nlp):
    doc = nlp(toy.TEXT)
    stored = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes())
    copies = [
        *stored.get_docs(spacy.blank("en").vocab),
        pickle.loads(pickle.dumps(doc)),
        doc.copy(),
    ]
    assert list(map(toy.outputs, copies)) == [toy.outputs(doc)] * 3


def test_outputs_survive_joining_docs(nlp, task):
    assert READ[task](Doc.from_docs([nlp(toy.TEXT), nlp(toy.TEXT)])) == EXPECTED[task] * 2


def test_two_processes_and_batches_give_what_single_calls_give(nlp, task):
    texts = [toy.TEXT, *ODD_TEXTS, toy.TEXT]
    expected = [READ[task](nlp(text)) for text in texts]
    assert list(map(READ[task], nlp.pipe(texts))) == expected
    assert list(map(READ[task], nlp.pipe(texts, n_process=2, batch_size=2))) == expected


def test_extensions_can_be_sent_to_a_spawned_process(labeller):
    """As `n_process` does on macOS and Windows."""
    assert "frames" in pickle.loads(pickle.dumps(Underscore.get_state()))[2]


def test_running_twice_changes_nothing(nlp):
    assert toy.outputs(nlp(nlp(toy.TEXT))) == toy.outputs(nlp(toy.TEXT))


@pytest.mark.parametrize("text", ["", " ", "\n\n"])
def test_blank_texts_give_nothing(nlp, task, text):
    assert READ[task](nlp(text)) == []


def test_spaces_between_words_change_nothing(nlp, task):
    assert READ[task](nlp("  " + toy.TEXT.replace("today ", "today \n "))) == EXPECTED[task]


def test_blank_and_unannotated_examples_teach_nothing(fresh, task):
    blank = toy.as_examples(fresh, map(fresh.make_doc, ODD_TEXTS))
    toy.train(fresh, blank + toy.as_examples(fresh, toy.stories(fresh, [task], 4)), epochs=1)
    before = toy.outputs(fresh(toy.TEXT))
    for batch in (blank, blank[:1], blank[1:2]):
        assert fresh.update(batch) == {FACTORIES[task]: 0.0}
        assert fresh.evaluate(batch)[f"{task}_f"] == 0
    assert toy.outputs(fresh(toy.TEXT)) == before


def test_the_loss_falls_and_stays_finite(fresh, task):
    examples = toy.as_examples(fresh, toy.stories(fresh, [task], 8, known=0.5))
    toy.train(fresh, examples, epochs=0)
    losses = [fresh.update(examples, drop=0.1)[FACTORIES[task]] for _ in range(10)]
    assert np.isfinite(losses).all()
    assert losses[-1] < losses[0] / 2


def test_an_untrained_component_says_how_to_train_it(fresh, task, tmp_path):
    fresh.to_disk(tmp_path)
    for nlp in (fresh, spacy.load(tmp_path)):
        with pytest.raises(InputError, match=f"not trained.*--task {task}.*spacy train"):
            nlp(toy.TEXT)


def test_a_corpus_without_annotation_is_refused(fresh, task):
    with pytest.raises(InputError, match=f"holds no {task} annotation"):
        fresh.initialize(lambda: [Example.from_dict(fresh.make_doc(toy.TEXT), {})])


def test_marks_stay_on_the_doc(nlp, task):
    for doc in toy.stories(nlp, [task], 5, known=0.5):
        marks = Annotation(doc, task).marks
        assert Annotation(nlp(doc), task).marks == marks


def test_examples_may_differ_in_whitespace(fresh, task):
    docs = toy.stories(fresh, [task])
    examples = [Example(fresh.make_doc(doc.text.replace(" ", "  ")), doc) for doc in docs]
    assert toy.train(fresh, examples).evaluate(examples)[f"{task}_f"] > 0.8


def test_a_blank_pipeline_imports_no_heavy_library():
    script = "import spacy, sys; spacy.blank('en'); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "spacy_partial" in modules
    assert not modules & {"numba", "pulp", "scipy", "matplotlib"}


def test_a_copy_of_a_model_has_its_weights_and_learns_apart(chunker):
    nlp = pickle.loads(pickle.dumps(chunker))
    pipe = nlp.get_pipe("partial_chunker")
    original, pipe.model = pipe.model, pipe.model.copy()
    saved = original.to_bytes()
    assert pipe.model.to_bytes() == saved
    assert toy.chunks(nlp(toy.TEXT)) == toy.CHUNKS
    doc = nlp.make_doc("Gulls circled")
    Annotation(doc, "chunk").span(doc[:], "ADVP")
    nlp.update(toy.as_examples(nlp, [doc]))
    assert original.to_bytes() == saved != pipe.model.to_bytes()


@pytest.mark.parametrize("factory", ["partial_srl", "partial_entity_recognizer"])
def test_english_word_classes_are_features_only_in_english(factory):
    def columns(lang):
        nlp = spacy.blank(lang)
        pipe = nlp.add_pipe(factory)
        doc = nlp.make_doc("a b")
        pipe.initialize(lambda: toy.as_examples(nlp, [doc]), nlp=nlp, labels=["A"])
        heads = pipe.model.heads.values()
        return {name.rpartition(".")[2] for head in heads for name in head.features.columns}

    assert "group" not in columns("fi")
    assert "group" in columns("en")
