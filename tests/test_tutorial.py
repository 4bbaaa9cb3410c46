"""The tutorial, and the pages that go on from its files, run as printed."""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from test_documentation import ROOT, blocks, python, run, unprinted

PAGE = "docs/tutorial.md"
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def entities():
    with open("entities.csv", encoding="utf-8-sig", newline="") as file:
        return [(row["file"], row["label"], row["finding"]) for row in csv.DictReader(file)]


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    """What the pages print, and the entities that the two models find."""
    folder = tmp_path_factory.mktemp("tutorial") / "harbour"
    shutil.copytree(ROOT / "assets/sample/harbour", folder)
    *first, improving, packaging = blocks(PAGE, "bash")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        done = {"printed": run("".join(first)), "first": entities()}
        done["checked"] = run("".join(blocks("docs/how-to/checking.md", "bash")))
        run(blocks("docs/how-to/predicting.md", "bash")[0])
        done["table"] = Path("entities.csv").read_text("utf-8")
        run(improving + packaging)
        package = folder / "en_harbour-1.0.0"
        python(package, "setup.py", "egg_info")  # enough of an installation, once it is on the path
        patch.syspath_prepend(package)
        yield {**done, "second": entities()}


def test_it_prints_what_the_pages_show(steps, capsys):
    exec(blocks(PAGE, "python")[0], {})
    assert unprinted(PAGE, steps["printed"] + capsys.readouterr().out) == []
    assert unprinted("docs/how-to/checking.md", steps["checked"]) == []
    assert unprinted("docs/how-to/predicting.md", steps["table"]) == []
    model, listed = map(float, re.findall(r"ents_f ([\d.]+)", steps["printed"]))
    assert (model, listed) == (pytest.approx(85, abs=4), 55)


def test_it_finds_the_entities_that_the_page_names(steps):
    text = (ROOT / PAGE).read_text("utf-8")
    assert steps["first"] == re.findall(r"^\| (new/\S+) \| (\w+) \| (.+?) \|", text, re.M)
    added = {name for *_, name in set(steps["second"]) - set(steps["first"])}
    assert added == {"Snow Goose", "Maya Okafor"}


def test_the_rows_that_it_shows_are_in_the_sample(steps):
    sample = "".join(Path(f"{name}.csv").read_text("utf-8") for name in ("names", "test", "labels"))
    assert set("".join(blocks(PAGE, "csv")).splitlines()) <= set(sample.splitlines())


def test_the_package_accepts_later_releases(steps):
    requirements = json.loads(Path("en_harbour-1.0.0/meta.json").read_text())["requirements"]
    [ours] = [name for name in requirements if re.match("spacy.partial", name)]
    assert re.fullmatch(r"spacy_partial>=[\d.]+", ours)


def test_the_server_of_the_shipping_page(steps):
    page = "docs/how-to/shipping.md"
    exec(blocks(page, "python")[0], served := {"__name__": __name__})
    client = TestClient(served["app"])
    request = json.loads(re.search(r"--json '(.*)'", blocks(page, "sh")[-1])[1])
    [shown] = json.loads(blocks(page, "json")[0])
    expected = {**shown, "probability": pytest.approx(shown["probability"], abs=0.1)}
    assert client.post("/entities", json=request).json() == [expected]
    assert client.post("/entities", json={"text": ""}).json() == []
    assert client.post("/entities", json={"text": "a" * 100_001}).status_code == 422
