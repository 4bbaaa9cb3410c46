"""`--model frozen`, `--encoder` and `--gpu-id`, as far as they go without an encoder."""

import sys

import pytest
from spacy.util import load_config
from thinc.compat import has_cupy
from typer.testing import CliRunner

from spacy_partial import InputError
from spacy_partial.cli import app
from spacy_partial.encoders import Encoder


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def components(folder, *options):
    result = run("config", folder / "config.cfg", *options)
    assert result.exit_code == 0, result.output
    return load_config(folder / "config.cfg", interpolate=True)["components"]


def test_the_default_encoder_follows_the_language_and_a_segmenter_has_none(tmp_path):
    english = components(tmp_path, "--task=tag", "--model=frozen")
    assert english["partial_tagger"]["model"]["encoder"] == "FacebookAI/roberta-base"
    other = components(tmp_path, "--task=tag,segment", "--model=frozen", "--lang=xx")
    assert other["partial_tagger"]["model"]["encoder"] == "FacebookAI/xlm-roberta-base"
    assert "encoder" not in other["partial_segmenter"]["model"]


@pytest.mark.parametrize(("task", "steps"), [("ner", 600), ("ner,relation", 1200)])
def test_a_frozen_model_trains_as_long_as_its_slowest_task_needs(tmp_path, task, steps):
    run("config", tmp_path / "config.cfg", f"--task={task}", "--model=frozen")
    assert f"total_steps = {steps}\n" in (tmp_path / "config.cfg").read_text()


def test_a_folder_is_found_from_anywhere(tmp_path, monkeypatch):
    (folder := tmp_path / "my 100% encoder").mkdir()
    monkeypatch.chdir(tmp_path)
    options = "--task=tag", f"--encoder={folder.name}"
    frozen = components(tmp_path, *options, "--model=frozen")["partial_tagger"]
    trained = components(tmp_path, *options, "--model=transformer")["transformer"]
    assert frozen["model"]["encoder"] == trained["model"]["name"] == str(folder.resolve())


def test_an_encoder_that_the_model_would_ignore_is_refused(tmp_path):
    result = run("config", tmp_path / "config.cfg", "--task=ner", "--encoder=some/model")
    assert result.exit_code == 1
    assert "Add --model frozen" in result.output


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(InputError, match=r"spacy_partial\[transformers\]"):
        Encoder("some/model").vectors([["Yes"]])


@pytest.mark.skipif(has_cupy, reason="needs a machine without CuPy")
def test_a_missing_gpu_is_an_error():
    result = run("evaluate", "pipeline", "test.spacy", "--gpu-id=0")
    assert result.exit_code == 1
    assert "GPU 0 cannot be used" in result.output
