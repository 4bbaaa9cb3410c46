"""The how-to from a term list to a package, run as printed."""

import re
import shlex
import shutil

import pytest
from spacy.cli import app
from test_documentation import ROOT, blocks, python
from typer.testing import CliRunner

import spacy_partial.cli  # noqa: F401

PAGE = "docs/how-to/term-list.md"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_from_a_term_list_to_a_package(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "assets/sample", tmp_path / "assets/sample")
    monkeypatch.chdir(tmp_path)
    printed = ""
    for command in map(shlex.split, "".join(blocks(PAGE, "bash")).splitlines()):
        assert command[:3] == ["python", "-m", "spacy"]
        result = CliRunner().invoke(app, command[3:], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        printed += result.output
    model, listed = (float(f) for f in re.findall(r"ents_f ([\d.]+)", printed))
    assert model > listed > 70
    assert "unseen names" in printed

    package = tmp_path / "outputs/en_birds-0.1.0"
    assert re.search(r'"spacy.partial', (package / "meta.json").read_text())
    python(package, "setup.py", "egg_info")  # enough of an installation for Python run there
    found = python(package, "-c", blocks(PAGE, "python")[0])
    assert "BIRD merlin" in found
    assert "PLACE Tarn Marsh" in found
