"""The reference, the limits and the map say what the code has."""

import inspect
import re
import tomllib
from importlib import import_module

import spacy
from spacy.tokens.underscore import Underscore
from test_documentation import COMMANDS, ROOT

import spacy_partial
from spacy_partial.formats.converting.registry import FORMATS

PAGE = (ROOT / "docs/reference/index.md").read_text("utf-8")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
FACTORIES = PROJECT["entry-points"]["spacy_factories"]
FUNCTIONS = {
    name: (f"@{group.removeprefix('spacy_')}", target)
    for group, points in PROJECT["entry-points"].items()
    for name, target in points.items()
    if group not in ("spacy_factories", "spacy_cli")
}


def rows(heading):
    """The names in each cell of the section's table."""
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    lines = re.findall(r"^\| (.*`.*)", section, re.M)
    assert all("](" in line for line in lines), "each row links to an explanation"
    return [[re.findall("`(.+?)`", cell) for cell in line.split("|")] for line in lines]


def names(heading):
    return {name for row in rows(heading) for name in row[0]}


def pairs(heading):
    return {(name, owner) for row in rows(heading) for name in row[0] for owner in row[1]}


def parameters(target):
    module, function = target.split(":")
    return set(inspect.signature(getattr(import_module(module), function)).parameters)


def test_commands_and_flags():
    assert names("Commands") == COMMANDS.keys()
    assert pairs("Flags") == {
        (flag, name)
        for name, command in COMMANDS.items()
        for parameter in command.params
        for flag in (*parameter.opts, *parameter.secondary_opts)
        if flag.startswith("-")
    }


def test_formats_and_extras():
    assert names("Formats") == FORMATS.keys()
    assert names("Extras") == PROJECT["optional-dependencies"].keys()


def test_entry_points():
    pipes = {name: spacy.blank("xx").add_pipe(name) for name in FACTORIES}
    assert pairs("Components") == {(name, pipe.task.name) for name, pipe in pipes.items()}
    registered = {(name, registry) for name, (registry, _) in FUNCTIONS.items()}
    assert pairs("Registered functions") == registered


def test_settings():
    owners = {name: parameters(target) - {"nlp", "name"} for name, target in FACTORIES.items()}
    for name, (_, target) in FUNCTIONS.items():
        owners[name.removeprefix("spacy_partial.")] = parameters(target)
    initialize = spacy.blank("xx").add_pipe("partial_chunker").initialize
    owners["initialize"] = set(inspect.signature(initialize).parameters) - {"get_examples", "nlp"}
    assert pairs("Settings") == {(name, owner) for owner, its in owners.items() for name in its}


def test_extensions(monkeypatch):
    tables = {"doc": {}, "span": {}, "token": {}}
    for kind, table in tables.items():
        monkeypatch.setattr(Underscore, f"{kind}_extensions", table)
    spacy_partial.register_extensions()
    assert names("Extensions") == {f"{kind}._.{name}" for kind in tables for name in tables[kind]}


def test_python_names():
    assert names("Python") == set(spacy_partial.__all__)
    [methods] = [row[1] for row in rows("Python") if row[0] == ["Annotation"]]
    assert set(methods) == {name for name in vars(spacy_partial.Annotation) if name[0] != "_"}


def test_the_public_members_of_tasks_and_stages():
    [members] = [row[1] for row in rows("Python") if row[0] == ["Task"]]
    page = (ROOT / "docs/reference/python.md").read_text("utf-8")
    assert re.findall(r"^\| `Task\.(\w+)", page, re.M) == members
    assert set(members) <= {*vars(spacy_partial.Task), *spacy_partial.Task.__annotations__}
    constructors = dict(re.findall(r"^\| `(\w+Stage)\((.*?)\)`", page, re.M))
    assert constructors.keys() == {"TagStage", "SpanStage"}
    for name, shown in constructors.items():
        signature = inspect.signature(getattr(spacy_partial, name))
        assert list(signature.bind(*shown.split(", ")).arguments) == shown.split(", ")


def test_the_limits_page_has_every_maximum():
    stated = re.findall(r"\d(?:[\d,]*\d)?", (ROOT / "docs/reference/limits.md").read_text("utf-8"))
    code = "".join(path.read_text("utf-8") for path in (ROOT / "spacy_partial").rglob("*.py"))
    limits = re.findall(r"^(MAX_\w+) = ([\d_ *-]+)", code, re.M)
    assert len(limits) > 15
    assert [name for name, value in limits if f"{eval(value):,}" not in stated] == []


def test_the_map_of_the_code_has_every_package():
    mapped = re.findall(r"^\| (`\w+/`.*?) \|", (ROOT / "CONTRIBUTING.md").read_text("utf-8"), re.M)
    packages = {path.parent.name for path in ROOT.glob("spacy_partial/*/__init__.py")}
    assert set(re.findall(r"\w+", " ".join(mapped))) == packages
