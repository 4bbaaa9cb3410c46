"""Our components among others, and their findings in what spaCy does to a Doc."""

import pickle

import pytest
import spacy
from pipeline import toy
from spacy.cli.debug_model import debug_model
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
    nlp = pickle.loads(pickle.dumps(chunker))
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
