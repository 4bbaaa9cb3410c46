"""The README and the manual, run as printed in a copy of what a clone gives a user."""

import doctest
import importlib
import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import spacy
from spacy.cli import app
from typer.main import get_command
from typer.testing import CliRunner

import spacy_partial.cli
from spacy_partial import Annotation
from spacy_partial.formats import read_corpus

SHORTER = " --training.max_steps 240 --training.eval_frequency 240"
COMMANDS = get_command(spacy_partial.cli.app).commands
ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M)


def python(folder, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run(block):
    """spaCy commands, a line each, in this process."""
    printed = ""
    for line in block.splitlines():
        program, *arguments = shlex.split(line.removeprefix("python -m "))
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert (program, done.exit_code) == ("spacy", 0), done.output
        printed += done.output
    return printed


def unprinted(page, printed):
    """The lines of the page's `text` blocks that were not printed. Numbers and spaces may vary."""

    def words(text):
        return " ".join(re.sub(r"\d+([.,]\d+)*", "0", text).split())

    lines = "".join(blocks(page, "text")).splitlines()
    assert lines
    return [line for line in lines if line != "..." and words(line) not in words(printed)]


def replay(page):
    """The lines of output in the page's `console` block, and what its command prints today."""
    command, *shown = blocks(page, "console")[0].splitlines()
    return shown, run(command.removeprefix("$ ")).splitlines()


@pytest.fixture
def clone(tmp_path):
    for folder in ("assets/sample", "configs", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "project.yml", tmp_path)
    return tmp_path


def test_chunker_page(clone, monkeypatch, capsys):
    monkeypatch.chdir(clone)
    page = "docs/reference/components/chunker.md"
    printed = run(blocks(page, "bash")[0])
    assert float(re.search(r"chunk_f ([\d.]+)", printed)[1]) > 60
    exec(blocks(page, "python")[0], {})
    assert unprinted(page, capsys.readouterr().out) == []


@pytest.mark.parametrize("page", ["reference/formats/index.md", "explanation/information.md"])
def test_a_command_prints_what_its_page_shows(page, clone, monkeypatch):
    monkeypatch.chdir(clone)
    shown, printed = replay(f"docs/{page}")
    assert shown == printed


def test_project_trains_on_a_file_of_your_own(clone):
    variables = ["--vars.corpus", "assets/sample/train.conll", "--vars.task", "chunk"]
    python(clone, "-m", "spacy", "project", "run", "own", ".", *variables)
    assert json.loads((clone / "outputs/own/scores.json").read_text())["chunk_acc"] > 0.6


def test_demo(clone):
    printed = python(clone, "-m", "spacy", "project", "run", "demo")
    assert "the harbour" in printed
    assert unprinted("README.md", printed) == []
    assert "ESPA" in (clone / "outputs/demo/espa/report.html").read_text("utf-8")


def test_how_to_review_a_language_model(clone, monkeypatch):
    monkeypatch.chdir(clone)
    naming, asking, merging, training, scoring = blocks("docs/how-to/reviewing.md", "bash")
    printed = run(naming + asking)
    assert "that the text does not contain: 2" in printed
    assert unprinted("docs/how-to/reviewing.md", printed) == []
    path = clone / "outputs/review.jsonl"
    questions = list(map(json.loads, path.read_text("utf-8").splitlines()))
    disputed = next(question for question in questions if question["word"] == "barn owl")
    path.write_text(json.dumps({**disputed, "answer": "yes"}), "utf-8")
    printed = run(merging + training.rstrip() + SHORTER + "\n" + scoring)
    assert float(re.search(r"ents_f ([\d.]+)", printed)[1]) > 50


def test_how_to_write_your_own_records(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/how-to/index.md", "python")[0], {})
    printed = run(blocks("docs/how-to/index.md", "bash")[0])
    assert "2 span, 1 reject" in printed
    assert unprinted("docs/how-to/index.md", printed) == []


@pytest.mark.parametrize(
    ("page", "factory", "expected"),
    [
        ("roles", "partial_srl", "ARG0"),
        ("temporal", "partial_temporal", "greeted BEFORE chased 0."),
        ("tagger", "partial_tagger", "crew N 0."),
    ],
)
def test_reading_a_component_s_output(page, factory, expected, capsys):
    nlp, saved = spacy.blank("en"), ROOT / f"tests/compatibility/v1/{factory}.bin"
    nlp.add_pipe(factory).from_bytes(saved.read_bytes(), exclude=["vocab"])
    exec(blocks(f"docs/reference/components/{page}.md", "py")[0], {"nlp": nlp})
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize(
    ("page", "format", "task", "expected"),
    [
        ("index", "conll", "chunk", "tag B-ADVP|B-NP on 'home'"),
        ("index", "jsonl", "temporal", "BEFORE|VAGUE 'sang'"),
        ("index", "strings", "ner", "span DRUG by example on 'Aspirin'"),
        ("roles-time", "props", "srl", "role A0 on 'The crew'"),
        ("tags-words", "slashed", "tag", "tag VBD|VBN on 'rowed'"),
        ("tags-words", "segmented", "segment", "word on '着い'"),
        ("tags-words", "kytea", "segment", "boundary no on 'い'"),
    ],
)
def test_a_format_s_example_converts(page, format, task, expected, tmp_path, monkeypatch, english):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / f"docs/reference/formats/{page}.md").read_text("utf-8")
    example = re.search(rf"# `{format}`\n.*?^```\w*\n(.*?)^```", text, re.S | re.M)[1]
    Path("example").write_text(example, "utf-8")
    run(f"spacy partial convert example --format {format} --task {task} --output out.spacy")
    docs = read_corpus(Path("out.spacy"), english)
    assert any(expected in m.describe(d.text) for d in docs for m in Annotation(d, task).marks)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_printed_commands_parse_and_scripts_exist(page):
    text = page.read_text("utf-8").replace("\\\n", "")
    for line in re.findall(r"^(?:\$ )?(?:python -m )?spacy partial (.*)", text, re.M):
        name, *arguments = shlex.split(line, comments=True)
        COMMANDS[name].make_context(name, arguments)
    assert missing_code(text) == []


def missing_code(text):
    paths = re.findall(r"\b(?:benchmarks|scripts|spacy_partial|studies|tests)/[\w/]+\.py", text)
    studies = re.findall(r"-m studies\.([a-z_]+)", text)
    paths += [f"studies/{name}.py" for name in studies if not (ROOT / "studies" / name).is_dir()]
    return [path for path in paths if not (ROOT / path).exists()]


def test_the_project_runs_code_that_exists():
    assert missing_code((ROOT / "project.yml").read_text("utf-8")) == []


def test_contributing_shows_the_tested_task_and_its_entry_point():
    source = (ROOT / "tests/outside_task.py").read_text("utf-8")
    assert blocks("CONTRIBUTING.md", "py") == [source]
    points = tomllib.loads(blocks("CONTRIBUTING.md", "toml")[0])["project"]["entry-points"]
    [(factory, target)] = points["spacy_factories"].items()
    assert f'factory = "{factory}"' in source
    assert f"class {target.removeprefix('outside_task:')}(Task)" in source


@pytest.mark.parametrize(
    ("page", "number", "expected"),
    [
        ("docs/reference/components/nested-spans.md", 0, "outer on 'Ada joined Bank of Lima'"),
        ("docs/reference/components/relations.md", 0, "reject works_for on 'Ada'"),
        ("docs/reference/python.md", 1, "[2. 2.]"),
        ("docs/reference/python.md", 2, "[[0.8 0.2]]"),
    ],
)
def test_examples_in_the_manual(page, number, expected, capsys):
    exec(blocks(page, "python")[number], {})
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize("page", ["docs/reference/annotation.md", "docs/reference/python.md"])
def test_python_examples_print_what_their_page_shows(page, capsys):
    for block in blocks(page, "python"):
        exec(block, {})
    assert unprinted(page, capsys.readouterr().out) == []


@pytest.mark.parametrize(
    "module", ["annotation.annotation", "objectives.marginal", "structures.sequence.chain"]
)
def test_examples_in_docstrings(module):
    results = doctest.testmod(importlib.import_module(f"spacy_partial.{module}"))
    assert results.attempted
    assert not results.failed


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
    return anchor in (re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)]+)", page.read_text("utf-8"))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_code_names_pages_that_exist():
    files = [*ROOT.glob("spacy_partial/**/*.py"), *ROOT.glob("benchmarks/*.py")]
    named = {page for f in files for page in re.findall(r"docs/[\w/-]+\.md", f.read_text("utf-8"))}
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []


@pytest.mark.parametrize(
    "path", sorted((ROOT / "configs").glob("*.cfg")), ids=lambda path: path.name
)
def test_shipped_configs_are_the_generated_ones(path):
    from thinc.api import Config

    from spacy_partial.pipeline.config import generate_config
    from spacy_partial.tasks import get_task

    task, *features = path.stem.split("-")
    lang = "xx" if task == "segment" else "en"
    tasks = [get_task(name) for name in (["ner", task] if task == "relation" else [task])]
    generated = Config().from_str(generate_config(tasks, lang, "sparse", ["words", *features]))
    shipped = Config().from_disk(path)
    for section in ("components", "corpora", "training"):
        assert shipped[section] == generated[section]
