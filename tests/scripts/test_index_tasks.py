import runpy
import subprocess
import sys
from pathlib import Path

from spacy_partial.pipeline.registering import BUILT_IN_TASKS


def test_the_index_says_what_the_tasks_do():
    index = runpy.run_path(Path(__file__).parents[2] / "scripts/index_tasks.py")["index"]
    assert index() == BUILT_IN_TASKS.read_text("utf-8"), "run `make configs`"


def test_building_any_pipeline_imports_no_task():
    program = "import spacy, sys; spacy.blank('xx'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "spacy_partial.pipeline.factories" in modules
    assert "spacy_partial.tasks" not in modules
