"""The how-to on term lists, run as printed."""

import re
import shutil

from test_documentation import ROOT, blocks, run, unprinted

PAGE = "docs/how-to/term-list.md"


def test_a_model_beats_the_list_that_taught_it(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "assets/sample", tmp_path / "assets/sample")
    monkeypatch.chdir(tmp_path)
    printed = run("".join(blocks(PAGE, "bash")))
    model, listed = (float(f) for f in re.findall(r"ents_f ([\d.]+)", printed))
    assert model > listed > 70
    assert unprinted(PAGE, printed) == []
