import runpy
import sys
from pathlib import Path

import pytest


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Runs a script in an empty folder, and in this process, which has spaCy loaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")

    def run(name, *arguments):
        path = str(Path(__file__).parents[2] / "scripts" / f"{name}.py")
        monkeypatch.setattr(sys, "argv", [path, *arguments])
        runpy.run_path(path, run_name="__main__")

    return run
