"""Components over a small real encoder, frozen or trained."""

import pickle
import shutil

import pytest
import spacy
from pipeline import toy
from pipeline.test_encoders import NAMES, config, trained
from spacy.cli.package import package
from typer.testing import CliRunner

from spacy_partial import Annotation, InputError
from spacy_partial.cli import app
from spacy_partial.encoders import network
from spacy_partial.encoders.checkpoint import find_checkpoint

pytestmark = pytest.mark.pretrained
pytest.importorskip("spacy_transformers", reason="needs the transformers extra")

SHORT = {"training.optimizer.learn_rate.total_steps": 60}


def frozen_config(names, encoder=toy.SMALL_ENCODER):
    return config(names, "frozen", encoder=str(encoder))


@pytest.fixture(scope="module")
def folder(english, tmp_path_factory):
    """A pipeline whose encoder came from a folder that is no longer there."""
    folder = tmp_path_factory.mktemp("frozen")
    shutil.copytree(find_checkpoint(toy.SMALL_ENCODER).folder, folder / "encoder")
    docs = toy.stories(english, NAMES, 90, known=0.8)
    trained(folder, frozen_config(NAMES, folder / "encoder"), docs, 60, SHORT)
    shutil.rmtree(folder / "encoder")
    return folder / "model-last"


@pytest.fixture(scope="module")
def nlp(folder):
    return spacy.load(folder)


def test_it_learns_every_task(nlp):
    doc = nlp(toy.TEXT)
    assert (toy.chunks(doc), toy.frames(doc)) == (toy.CHUNKS, toy.FRAMES)
    assert toy.relations(doc) == toy.RELATIONS


def test_odd_texts_pickling_and_a_new_label(nlp):
    nlp = pickle.loads(pickle.dumps(nlp))
    before = toy.outputs(nlp(toy.TEXT))
    texts = ["", " ", "\n " + toy.TEXT.replace(" a ", "  a ")]
    assert [toy.chunks(doc) for doc in nlp.pipe(texts)] == [[], [], toy.CHUNKS]
    assert toy.chunks(nlp("")) == []
    nlp.get_pipe("partial_chunker").add_label("AAA")
    assert toy.chunks(nlp(toy.TEXT)) == before["chunks"][0]


def test_it_knows_names_that_it_never_saw(english, tmp_path):
    """Case and context are the same for both labels, so only the encoder can tell them apart."""
    names = {
        "CITY": "paris london berlin madrid vienna moscow boston sydney dublin tokyo",
        "FOOD": "bread cheese butter rice soup pasta beef honey bacon salad",
    }
    docs = []
    for label, words in names.items():
        for word in words.split():
            docs.append(doc := english.make_doc(f"we like {word} a lot"))
            Annotation(doc, "ner").span(doc[2], label).complete()
    nlp = trained(tmp_path, frozen_config(["ner"]), docs, 60, SHORT)
    new = ["lisbon", "chicago", "warsaw", "sausage", "noodles", "yogurt"]
    found = [ent.label_ for word in new for ent in nlp(f"we like {word} a lot").ents]
    assert found == ["CITY"] * 3 + ["FOOD"] * 3


def test_a_package_runs_with_no_network_and_no_store(folder, tmp_path, monkeypatch):
    package(folder, tmp_path, name="frozen", version="1.0.0", create_sdist=False, silent=True)
    monkeypatch.setenv("SPACY_PARTIAL_CACHE_GB", "0")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    network.load_network.cache_clear()
    nlp = spacy.load(tmp_path / "en_frozen-1.0.0/en_frozen/en_frozen-1.0.0")
    assert toy.chunks(nlp(toy.TEXT)) == toy.CHUNKS
    assert "torch" in spacy.util.load_meta(tmp_path / "en_frozen-1.0.0/meta.json")["requirements"]


def test_a_pipeline_that_lost_its_encoder_says_so(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    shutil.copytree(folder, tmp_path / "bare", ignore=shutil.ignore_patterns("encoder"))
    with pytest.raises(InputError, match="is no folder"):
        spacy.load(tmp_path / "bare")("A text that was never stored.")


def test_a_base_goes_on_with_its_copy_and_encodes_nothing_twice(
    folder, english, tmp_path, monkeypatch
):
    monkeypatch.delattr(network.Network, "encode")
    docs = toy.stories(english, NAMES, 90, known=0.8)
    text = config(["chunk"], "sparse", base=str(folder))
    continued = trained(tmp_path, text, docs, 2, {})
    assert toy.chunks(continued(docs[0].text)) == toy.chunks(spacy.load(folder)(docs[0].text))
    assert (tmp_path / "model-last/partial_chunker/encoder/config.json").exists()


def test_a_sweep_takes_the_config(corpora, tmp_path, no_plots):
    text = frozen_config(["chunk"]).replace("total_steps = 600", "total_steps = 20")
    (tmp_path / "frozen.cfg").write_text(text)
    sets = [f"--{path.stem}={path}" for path in corpora]
    options = [f"--config={tmp_path}/frozen.cfg", "--budgets=50", "--repeats=2", "--jobs=1"]
    result = CliRunner().invoke(app, ["sweep", *sets, *options, f"--output={tmp_path}/sweep"])
    assert result.exit_code == 0, result.output
    assert (tmp_path / "sweep/report.html").exists()


def test_a_transformer_reads_a_long_document_whole(english, tmp_path):
    overrides = {"training.batcher.size": 60, "training.optimizer.learn_rate.warmup_steps": 5}
    docs = toy.stories(english, ["chunk", "srl"], 40)
    text = config(["chunk", "srl"], "transformer", encoder=toy.SMALL_ENCODER)
    nlp = trained(tmp_path, text, docs, 40, overrides)
    empty, long = nlp.pipe(["", " ".join([toy.TEXT] * 60)])
    assert toy.chunks(empty) == []
    assert toy.chunks(long)[-len(toy.CHUNKS) :] == toy.CHUNKS
