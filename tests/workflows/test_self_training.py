import pytest
import spacy
from pipeline import toy
from spacy.util import load_config_from_str
from typer.testing import CliRunner

from spacy_partial import Annotation
from spacy_partial.cli import app
from spacy_partial.formats import read_corpus, write_corpora
from spacy_partial.pipeline.config import generate_config
from spacy_partial.tasks import TASKS


@pytest.fixture
def folder(english, tmp_path, monkeypatch):
    """Only the pool has the label ADVP."""
    monkeypatch.chdir(tmp_path)
    initial, partial = (
        [doc for doc in docs if "today" not in doc.text]
        for docs in (toy.stories(english, ["chunk"], 30, k, known=1 - k / 2) for k in (0, 1))
    )
    pool = [*partial, english("Mary watched a dog"), *toy.stories(english, ["chunk"], 15, seed=3)]
    dev = toy.stories(english, ["chunk"], 10, seed=2)
    corpora = {"initial.spacy": initial, "pool.jsonl": pool, "dev.spacy": dev}
    write_corpora({tmp_path / name: docs for name, docs in corpora.items()})
    config = load_config_from_str(generate_config([TASKS["chunk"]], "en", "sparse", ["words"]))
    config["training"].update(max_steps=40, eval_frequency=20)
    config["training"]["batcher"]["batches"] = 8
    config.to_disk(tmp_path / "config.cfg", interpolate=False)
    return tmp_path


def self_train(*options, config="config.cfg"):
    corpora = ["--initial", "initial.spacy", "--pool", "pool.jsonl"]
    return CliRunner().invoke(app, ["self-train", config, *corpora, "--output", "out", *options])


def test_it_learns_what_only_the_pool_teaches(folder, english):
    result = self_train("--dev", "dev.spacy", "--rounds", "2")
    assert result.exit_code == 0, result.output
    assert result.output.count("Learning from") == 3
    written = {path.name for path in (folder / "out").iterdir()}
    assert written == {"model-best", "model-last", "filled.spacy"}
    assert toy.chunks(spacy.load(folder / "out/model-best")(toy.TEXT)) == toy.CHUNKS
    pool, filled = (read_corpus(folder / n, english) for n in ("pool.jsonl", "out/filled.spacy"))
    for before, after in zip(pool, filled, strict=True):
        assert set(Annotation(before, "chunk").marks) <= set(Annotation(after, "chunk").marks)
        assert "complete" in {mark.kind for mark in Annotation(after, "chunk").marks}


def test_it_replaces_earlier_results_but_never_an_input(folder):
    (folder / "out/model-best").mkdir(parents=True)
    (folder / "out/model-best/stale").touch()
    result = self_train()
    assert result.exit_code == 0, result.output
    assert "which is training data" in result.output
    assert not (folder / "out/model-best/stale").exists()
    again = self_train("--pool", "out/filled.spacy")
    assert again.exit_code == 1
    assert "is an input, and would be overwritten" in again.output


def test_a_missing_corpus_is_found_before_training(folder):
    result = self_train("--dev", "lost.spacy")
    assert (result.exit_code, (folder / "out").exists()) == (1, False)
    assert "lost.spacy does not exist" in result.output


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[nlp]", "nonsense", "is no usable config"),
        ("max_steps = 40", 'max_steps = "many"', "is no usable config"),
        ("batch_by_count.v1", "unknown.v1", "is no usable config"),
        ("${paths.train}", "${paths.lost}", "is no usable config"),
        ('pipeline = ["partial_chunker"]', "pipeline = []", "has no spacy_partial component"),
    ],
)
def test_a_bad_config_is_explained(folder, old, new, message):
    (folder / "bad.cfg").write_text((folder / "config.cfg").read_text().replace(old, new))
    result = self_train(config="bad.cfg")
    assert result.exit_code == 1
    assert f"bad.cfg {message}" in result.output, result.exception
