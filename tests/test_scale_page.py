"""The examples of docs/how-to/scale.md, run in this process."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import spacy
from spacy.cli import app
from spacy.tokens import DocBin
from typer.testing import CliRunner

import spacy_partial.cli  # noqa: F401

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/how-to/scale.md").read_text("utf-8")
TEXTS = ["The ferry turned back .", "The crew mended the nets ."]
SHORTER = [
    "--training.max_steps=20",
    "--training.eval_frequency=20",
    "--training.batcher.batches=20",
]


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.S | re.M)


def chunks(doc):
    return [(span.start_char, span.end_char, span.label_) for span in doc.spans["chunks"]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scale")
    shutil.copytree(ROOT / "assets/sample", folder / "assets/sample")
    (folder / "texts.jsonl").write_text("".join(f'{{"text": "{text}"}}\n' for text in TEXTS))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for line in "".join(blocks("bash")).splitlines():
            arguments = shlex.split(line.removeprefix("python -m spacy "))
            arguments += SHORTER if arguments[0] == "train" else []
            done = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert done.exit_code == 0, done.output
    return folder


def test_apply_writes_chunks_and_their_probabilities(folder, english):
    nlp = spacy.load(folder / "model/model-best")
    applied = DocBin().from_disk(folder / "predicted.spacy").get_docs(english.vocab)
    for doc, expected in zip(applied, nlp.pipe(TEXTS), strict=True):
        assert chunks(doc) == chunks(expected) != []
        assert doc.spans["chunks"].attrs["scores"] == expected.spans["chunks"].attrs["scores"]


def test_a_cluster_finds_what_one_process_does(folder):
    distributed = pytest.importorskip("distributed")
    exec(blocks("python")[0], example := {"__name__": "example"})
    pipeline = str(folder / "model/model-best")
    texts = [f"The ferry carried {count} cars ." for count in range(7)]
    settings = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.Client(
        host="127.0.0.1", processes=False, protocol="tcp://", **settings
    ) as client:
        found = example["chunk_all"](client, texts, pipeline, size=3)
    assert found == list(map(chunks, spacy.load(pipeline).pipe(texts)))
