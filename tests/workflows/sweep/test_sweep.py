"""The `sweep` command in one process."""

import dataclasses
import json
import os
import shutil
import socket

import pytest
from pipeline import toy
from typer.testing import CliRunner

from spacy_partial.cli import app
from spacy_partial.formats import read_corpus, write_corpora
from spacy_partial.workflows.sweep.study import Run, Study


@pytest.fixture
def sweep(corpora, tmp_path, monkeypatch):
    """Later options replace earlier ones."""
    monkeypatch.chdir(tmp_path)
    paths = [f"--{path.stem}={path}" for path in corpora]
    grid = ["--task=chunk", "--learner=sspan", "--budgets=5,20", "--repeats=2", "--output=out"]

    def run(*options, exit_code=0):
        result = CliRunner().invoke(app, ["sweep", *paths, *grid, *options], catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    return run


def records(folder):
    return [json.loads(line) for line in (folder / "runs.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("learner", ["marginal", "sspan"])
@pytest.mark.parametrize("task", ["chunk", "srl", "temporal"])
def test_both_schemes_buy_the_same_labels(sweep, no_plots, tmp_path, task, learner):
    sweep(f"--task={task}", f"--learner={learner}", "--budgets=100,0,33%", "--repeats=1")
    runs = records(tmp_path / "out")
    assert [(run["budget"], run["scheme"]) for run in runs] == [
        (budget, scheme) for budget in (0, 33, 100) for scheme in ("complete", "espa")
    ]
    total, some = runs[-1]["labels"], round(0.33 * runs[-1]["labels"])
    assert [run["labels"] for run in runs] == [0, 0, some, some, total, total]
    assert runs[0]["f"] <= runs[-1]["f"] <= 1
    assert runs[-1]["f"] > 0.7


def test_a_run_depends_on_its_place_and_the_seed_alone(sweep, no_plots, tmp_path, study):
    sweep("--budgets=1,5,20", "--repeats=3")
    for record in reversed(records(tmp_path / "out")):
        assert study.run(Run(*(record[field] for field in Run._fields))) == record
    first, other = (
        [each.run(Run(5, repeat, "espa"))["f"] for repeat in range(4)]
        for each in (study, dataclasses.replace(study, seed=1))
    )
    assert len(set(first)) > 1
    assert first != other


@pytest.mark.parametrize("torn", [b'{"version": 1, "bud', b"\0\0\0"])
def test_resuming_redoes_a_torn_line_alone(sweep, no_plots, tmp_path, monkeypatch, torn):
    sweep()
    path, computed, compute = tmp_path / "out/runs.jsonl", [], Study.run
    whole = path.read_bytes()
    path.write_bytes(b"".join(whole.splitlines(keepends=True)[:-1]) + torn)
    monkeypatch.setattr(Study, "run", lambda self, run: computed.append(run) or compute(self, run))
    assert "Resuming: 7 of 8 runs" in sweep()
    assert (computed, path.read_bytes()) == ([Run(20, 1, "espa")], whole)
    assert "Resuming: 8 of 12 runs" in sweep("--repeats=3")
    assert len(computed) == 5


def test_other_settings_or_data_are_not_mixed_in(sweep, no_plots, tmp_path, corpora, english):
    sweep()
    write_corpora({tmp_path / "fewer.spacy": read_corpus(corpora[1], english)[1:]})
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    for option, message in {
        "--seed=1": "seed was 0, not 1",
        "--learner=marginal": "learner was 'sspan', not 'marginal'",
        "--budgets=5": "budgets was [5, 20], not [5]",
        "--pool=fewer.spacy": "data (pool)",
        f"--also-test={tmp_path / 'more.spacy'}": "data (also_test)",
        "--repeats=1": "Give 2 or more",
    }.items():
        shutil.copy(corpora[2], "more.spacy")
        assert message in sweep(option, exit_code=1)
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_damaged_folders_are_explained(sweep, no_plots, tmp_path):
    sweep()
    path = tmp_path / "out/runs.jsonl"
    whole, first = path.read_text(), records(tmp_path / "out")[0]
    for line, message in [
        ("nonsense", "runs.jsonl:1 is no record"),
        (json.dumps({**first, "f": None}), "runs.jsonl:1 is no record"),
        (json.dumps({**first, "version": 99}), "version 99. Upgrade"),
    ]:
        path.write_text(f"{line}\n{whole}")
        assert message in sweep(exit_code=1)
    path.write_text(whole)
    (tmp_path / "out/settings.json").unlink()
    assert "holds runs, but not their settings" in sweep(exit_code=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--budgets=10,101", "is 101. Give a per cent from 0 to 100"),
        ("--budgets=-5", "is -5. Give a per cent from 0 to 100"),
        ("--budgets=0.3", "0.3, which is ambiguous"),
        ("--budgets=10,,20", "Give a per cent"),
        ("--learner=svm", "'svm'. Choose from: marginal, sspan"),
        ("--repeats=1000000", "Give fewer --repeats"),
        ("--jobs=2 --scheduler=tcp://127.0.0.1:0", "not both"),
        ("--pool=partial.spacy", "partial.spacy is not completely annotated"),
        ("--test=partial.spacy", "partial.spacy is not completely annotated"),
        ("--also-test=partial.spacy", "partial.spacy is not completely annotated"),
        ("--also-test=partial.spacy --also-test=partial.spacy", "got partial, partial. Rename"),
    ],
)
def test_refusals(sweep, english, tmp_path, options, message):
    write_corpora({tmp_path / "partial.spacy": toy.stories(english, ["chunk"], 9, 7, known=0.5)})
    assert message in sweep(*options.split(), exit_code=1)
    assert not (tmp_path / "out").exists()


def test_many_repeated_texts_are_refused_and_a_few_noted(
    sweep, no_plots, corpora, english, tmp_path
):
    assert "(100.0% of its tokens)" in sweep(f"--test={corpora[1]}", exit_code=1)
    initial, pool, test = (read_corpus(path, english) for path in corpora)
    write_corpora({tmp_path / "few.spacy": [*initial, pool[0], *test]})
    assert f"2 of the {len(test) + 2} documents in few.spacy" in sweep("--test=few.spacy")


def test_an_unreachable_scheduler(sweep, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("spacy_partial.workflows.sweep.workers._SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        output = sweep(f"--scheduler={address}", exit_code=1)
    assert f"No Dask scheduler answers at {address}" in output


@pytest.mark.skipif(os.name == "nt", reason="no file name there holds <")
def test_the_report_stands_alone_and_shows_names_as_text(sweep, corpora, tmp_path):
    shutil.copy(corpora[2], "<script>{{ 6 * 7 }}.spacy")
    answer = sweep("--also-test=<script>{{ 6 * 7 }}.spacy").splitlines()[-2]
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;{{ 6 * 7 }}" in page
    assert "raise --repeats" in page
    assert page.index(answer) < page.index("<img")
    assert page.count("src=") == page.count('src="data:image/png;base64,') == 2
    assert (tmp_path / "out/plot.png").read_bytes().startswith(b"\x89PNG")
