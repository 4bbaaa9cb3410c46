"""No command replaces a file of another kind."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from spacy_partial import InputError
from spacy_partial.cli import app
from spacy_partial.formats.writing.export import TARGETS
from spacy_partial.workflows.sweep.grid import sweep
from spacy_partial.workflows.sweep.records import Records

SETS = "--initial initial.spacy --pool pool.spacy"
CURVE = "information --structure bio --size 3"
# Each command, and the files that it writes
WRITES = [
    ("convert pool.spacy -o out.jsonl", "out.jsonl"),
    ("convert pool.spacy -o out.spacy", "out.spacy"),
    ("split pool.spacy -o out", "out/dev.spacy"),
    ("mask pool.spacy --task chunk --budget 50 -o out.jsonl", "out.jsonl"),
    ("match terms.txt pool.spacy --task chunk --label NP -o out.jsonl", "out.jsonl"),
    ("combine pool.spacy -o out.jsonl --report out.json", "out.jsonl out.json"),
    ("export pool.spacy --task chunk --format pairs -o out.jsonl", "out.jsonl"),
    ("export pool.spacy --task chunk --format conll -o out.txt", "out.txt"),
    ("config out.cfg --task ner", "out.cfg"),
    ("fill model pool.spacy -o out.jsonl", "out.jsonl"),
    ("predict model terms.txt -o out.jsonl --html out.html", "out.jsonl out.html"),
    *[(f"predict model terms.txt -o out.{end}", f"out.{end}") for end in ("spacy", "csv", "xlsx")],
    ("distill model pool.spacy -o out", "out/notes.txt"),
    (f"self-train model/config.cfg {SETS} -o out", "out/filled.spacy out/model-best/notes.txt"),
    ("evaluate model pool.spacy -o out.json", "out.json"),
    ("ask pool.spacy --count 1 -o out.jsonl", "out.jsonl"),
    ("ask pool.spacy --count 1 --format label-studio -o out.json", "out.json out.xml"),
    (f"{CURVE} -o out.json", "out.json out.png"),
    (f"sweep {SETS} --test test.spacy --task chunk -o out", "out/settings.json out/report.html"),
]
OTHERS = [
    json.dumps({"text": "Gulls", "spans": [{"start": 0, "end": 5}], "answer": "accept"}),
    json.dumps({"version": 2, "text": "Gulls", "start": 0, "end": 5, "answer": "yes"}),
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, corpora, chunker):
    folder = tmp_path_factory.mktemp("inputs")
    for corpus in corpora:
        shutil.copy(corpus, folder)
    chunker.to_disk(folder / "model")
    (folder / "terms.txt").write_text("the cat\n")
    return folder


@pytest.fixture(autouse=True)
def _folder(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))


def run(command, status=0):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_every_command_that_writes_is_here():
    commands = get_command(app).commands.items()
    writing = {name for name, each in commands if any(p.name == "output" for p in each.params)}
    assert writing == {command.split()[0] for command, _ in WRITES}


@pytest.mark.parametrize(("command", "names"), WRITES)
def test_a_file_of_another_kind_stays(command, names):
    for path in map(Path, names.split()):
        path.parent.mkdir(parents=True, exist_ok=True)
        for content in OTHERS[: 1 + (path.suffix == ".jsonl")]:
            path.write_text(content)
            assert "would be lost" in run(command, 1)
            assert path.read_text() == content
        path.unlink()


@pytest.mark.parametrize(
    "command", ["config {} --task ner", CURVE + " -o {}", "evaluate model test.spacy -o {}"]
)
def test_a_corpus_and_a_model_stay_but_an_earlier_output_goes(command, monkeypatch):
    monkeypatch.setattr("spacy_partial.workflows.information.plot.plot_curve", lambda *_: None)
    for name in ("pool.spacy", "model/meta.json", "model/config.cfg"):
        before = Path(name).read_bytes()
        assert f"{Path(name)} holds something other than" in run(command.format(name), 1)
        assert Path(name).read_bytes() == before
    Path("out.json").touch()
    for _ in range(2):
        assert "Wrote out.json" in run(command.format("out.json"))


@pytest.mark.parametrize("name", ["out.spacy", "out.jsonl"])
def test_a_corpus_replaces_a_corpus(name):
    assert "1 document" in run(f"convert initial.spacy -o {name}")
    assert "20 documents" in run(f"convert pool.spacy -o {name}")


@pytest.mark.parametrize("name", [name for name, target in TARGETS.items() if target.suffixes])
def test_an_export_replaces_one_in_its_format(name):
    output = f"out{TARGETS[name].suffixes[0]}"
    for corpus in ("initial", "pool"):
        assert "Wrote" in run(f"export {corpus}.spacy --task chunk --format {name} -o {output}")


def test_one_sweep_has_a_folder_at_a_time(study):
    with closing(Records(Path("out"), {"repeats": 1})), pytest.raises(InputError, match="Another"):
        sweep(study, [50], 1, Path("out"))
    assert json.loads(Path("out/settings.json").read_text()) == {"version": 1, "repeats": 1}
    Records(Path("out"), {"repeats": 2}).close()
