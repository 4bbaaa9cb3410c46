"""`sweep --config`: each run trains as the user's config says."""

import json
from pathlib import Path

import pytest
from thinc.api import Config
from typer.testing import CliRunner

from spacy_partial.cli import app
from spacy_partial.learning import Learner
from spacy_partial.pipeline.config import generate_config
from spacy_partial.tasks import TASKS

TEMPLATES = "components.partial_chunker.model.templates"
SMALL_CNN = {
    "components.tok2vec.model.embed.width": 16,
    "components.tok2vec.model.encode.width": 16,
    "components.tok2vec.model.encode.depth": 1,
    "training.optimizer.learn_rate": 0.02,
}


def write_config(changes=(), tasks=("chunk",), model="sparse"):
    text = generate_config([TASKS[task] for task in tasks], "en", model, ["words"])
    config = Config().from_str(text, interpolate=False)
    for path, value in {"training.max_steps": 40, **dict(changes)}.items():
        *sections, key = path.split(".")
        section = config
        for name in sections:
            section = section[name]
        section[key] = value
    config.to_disk("config.cfg", interpolate=False)


@pytest.fixture
def sweep(corpora, tmp_path, monkeypatch, no_plots):
    monkeypatch.chdir(tmp_path)
    paths = [f"--{path.stem}={path}" for path in corpora]
    grid = ["--config=config.cfg", "--budgets=100", "--repeats=1", "--output=out"]

    def run(*options, exit_code=0):
        result = CliRunner().invoke(app, ["sweep", *paths, *grid, *options], catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    return run


def records(folder="out"):
    return [json.loads(line) for line in Path(folder, "runs.jsonl").read_text().splitlines()]


def test_the_templates_take_effect(sweep):
    write_config()
    sweep()
    write_config({TEMPLATES: ["shape[9]"]})
    sweep("--output=blind")
    assert records("blind")[0]["f"] < 0.7 < 0.9 < records()[0]["f"]
    assert json.loads(Path("blind/settings.json").read_text())["features"] == ["shape[9]"]
    assert "the recipe of your config" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("limits", "sizes"), [((6, 0), [6, 5, 5, 5, 6, 5]), ((0, 2), [6, 5, 5, 5] * 2)]
)
def test_the_schedule_takes_effect(sweep, monkeypatch, limits, sizes):
    steps, update = [], Learner.update

    def spy(learner, problem, dropout):
        steps.append((problem.n_units, dropout, learner.objective.l2))
        return update(learner, problem, dropout)

    monkeypatch.setattr(Learner, "update", spy)
    changes = {
        **dict(zip(["training.max_steps", "training.max_epochs"], limits)),
        "training.batcher": {"@batchers": "spacy_partial.batch_by_count.v1", "batches": 4},
        "training.dropout": 0.35,
        "components.partial_chunker.objective.l2": 0.5,
    }
    write_config(changes)
    sweep()
    assert steps == [(size, 0.35, 0.5) for size in sizes] * 2


def test_an_encoder_learns_and_processes_agree(sweep):
    """The templates see nothing, so whatever is learned is the encoder's."""
    changes = {**SMALL_CNN, TEMPLATES: ["shape[9]"], "training.batcher.size": 60}
    write_config(changes, ["chunk", "temporal"], "cnn")
    sweep("--task=chunk", "--budgets=20,100")
    assert records()[-1]["f"] > 0.9
    sweep("--task=chunk", "--budgets=20,100", "--jobs=2", "--output=parallel")
    assert records("parallel") == records()


def test_the_task_chooses_among_components(sweep):
    write_config(tasks=["chunk", "srl"])
    assert "chunk or srl. Choose one with --task" in sweep(exit_code=1)
    assert "chunk or srl" in sweep("--task=temporal", exit_code=1)
    sweep("--task=srl")
    assert [(record["task"], record["f"] > 0.9) for record in records()] == [("srl", True)] * 2


def test_only_the_same_config_resumes(sweep):
    write_config()
    sweep()
    before = records()
    Path("moved.cfg").write_text("# A comment\n" + Path("config.cfg").read_text())
    assert "Resuming: 2 of 4 runs" in sweep("--config=moved.cfg", "--repeats=2")
    write_config({"training.max_steps": 41})
    assert "config" in sweep("--repeats=3", exit_code=1)
    assert (records()[:2], len(records())) == (before, 4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({TEMPLATES: ["wrods"]}, "'wrods' is no feature template"),
        ({"training.max_steps": 0}, "Set max_steps or max_epochs"),
        ({"training.dropout": 1.5}, "The dropout is 1.5"),
        ({"training.max_steps": "many"}, "config.cfg is no usable config"),
        ({"training.batcher.@batchers": "none.v1"}, "config.cfg is no usable config"),
        ({"training.batcher.batches": "many"}, "config.cfg is no usable config"),
        ({"components.partial_chunker.colour": 1}, "config.cfg is no usable config"),
        ({"components.partial_chunker.model.@architectures": "x"}, "config.cfg is no usable"),
        ({"nlp.lang": "nowhere"}, "config.cfg is no usable config"),
        ({"nlp.pipeline": []}, "has no spacy_partial component"),
    ],
)
def test_a_bad_setting_is_explained(sweep, changes, message):
    write_config(changes)
    assert message in sweep(exit_code=1)


def test_a_bad_file_or_option_is_explained(sweep):
    assert "config.cfg is no usable config" in sweep(exit_code=1)
    for content in (b"", b"nonsense", b"\xff\xfe", b"[nlp]\nlang = ${no.such}"):
        Path("config.cfg").write_bytes(content)
        assert "config.cfg is no usable config" in sweep(exit_code=1)
    write_config()
    assert "Leave out --features" in sweep("--features=lower", exit_code=1)
    assert not Path("out").exists()
