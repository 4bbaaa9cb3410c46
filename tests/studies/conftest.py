import runpy
import sys

import pytest


@pytest.fixture
def run_study(tmp_path, monkeypatch):
    """`python -m studies.NAME` in an empty folder, and in this process, which has spaCy loaded."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_module(f"studies.{name}", run_name="__main__")

    return run
