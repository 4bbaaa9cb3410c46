"""Components that listen to a shared encoder."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
from pipeline import toy
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.training import Example
from spacy.util import load_model_from_config
from thinc.api import Adam, Config, Model

from spacy_partial import Annotation, InputError
from spacy_partial.models.neural import NeuralModel
from spacy_partial.objectives import MarginalLikelihood
from spacy_partial.pipeline.config import generate_config
from spacy_partial.pipeline.pipe import PartialPipe
from spacy_partial.tasks import TASKS

NAMES = ["chunk", "srl", "temporal"]
SMALL = {
    "components.tok2vec.model.embed.width": 32,
    "components.tok2vec.model.encode.width": 32,
    "components.tok2vec.model.encode.depth": 2,
    "training.optimizer.learn_rate.initial_rate": 0.01,
    "training.optimizer.learn_rate.warmup_steps": 5,
    "training.optimizer.learn_rate.total_steps": 120,
}


def config(names, model="cnn", **settings):
    return generate_config([TASKS[name] for name in names], "en", model, ["words"], **settings)


def trained(folder, text, docs, steps, overrides):
    DocBin(docs=docs).to_disk(folder / "train.spacy")
    DocBin(docs=docs[:3]).to_disk(folder / "dev.spacy")
    (folder / "config.cfg").write_text(text)
    overrides = overrides | {f"paths.{n}": str(folder / f"{n}.spacy") for n in ("train", "dev")}
    overrides |= {"training.max_steps": steps, "training.eval_frequency": steps}
    train(folder / "config.cfg", folder, overrides=overrides)
    return spacy.load(folder / "model-last")


@pytest.fixture(scope="module")
def nlp(english, tmp_path_factory):
    """Many batches have nothing for the last listener."""
    docs = [d for k, n in enumerate(NAMES) for d in toy.stories(english, [n], 80, k, known=0.8)]
    overrides = SMALL | {"training.batcher.size": 70}
    return trained(tmp_path_factory.mktemp("cnn"), config(NAMES), docs, 120, overrides)


def test_one_encoder_serves_three_tasks(nlp):
    doc = nlp(toy.TEXT)
    assert nlp.pipe_names[0] == "tok2vec"
    assert (toy.chunks(doc), toy.frames(doc)) == (toy.CHUNKS, toy.FRAMES)
    assert toy.relations(doc) == toy.RELATIONS


def test_odd_texts_and_pickling(nlp):
    texts = ["", toy.TEXT, " ", "\n Mary  chased\n\na dog "]
    found = [toy.chunks(doc) for doc in pickle.loads(pickle.dumps(nlp)).pipe(texts)]
    assert found[:3] == [[], toy.CHUNKS, []]
    assert toy.chunks(nlp("")) == []


def test_threads_share_a_pipeline(nlp):
    texts = [" ".join([toy.TEXT] * (1 + k % 3)) for k in range(24)]
    expected, interval = [toy.outputs(nlp(text)) for text in texts[:3]], sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(map(toy.outputs, pool.map(nlp, texts))) == expected * 8
    finally:
        sys.setswitchinterval(interval)


def test_a_disabled_encoder_is_an_error(nlp):
    with pytest.raises(InputError, match="encoder has not run"):
        nlp(toy.TEXT, disable=["tok2vec"])


def test_a_new_label_keeps_what_was_learned(nlp):
    nlp = pickle.loads(pickle.dumps(nlp))
    nlp.get_pipe("partial_chunker").add_label("AAA")
    nlp.get_pipe("partial_srl").add_label("AAA")
    assert (toy.chunks(nlp(toy.TEXT)), toy.frames(nlp(toy.TEXT))) == (toy.CHUNKS, toy.FRAMES)


def test_a_base_with_an_encoder_is_continued(nlp, english, tmp_path):
    nlp.to_disk(tmp_path / "base")
    text = config(["chunk"], "sparse", base=str(tmp_path / "base"))
    continued = trained(tmp_path, text, toy.stories(english, ["chunk"], 4), 2, {})
    assert toy.chunks(continued(toy.TEXT)) == toy.CHUNKS


def test_the_encoder_learns_though_its_last_listener_has_nothing():
    nlp = load_model_from_config(Config().from_str(config(["tag", "ner"])), auto_fill=True)
    tagged, named = nlp.make_doc("Ann ran"), nlp.make_doc("Bo sat")
    Annotation(tagged, "tag").tag(tagged[0], "N").tag(tagged[1], "V")
    Annotation(named, "ner").span(named[0], "PERSON").complete()
    examples = toy.as_examples(nlp, [tagged, named])
    nlp.initialize(lambda: examples)
    losses = [nlp.update(examples[:1], sgd=Adam()) for _ in range(2)][-1]
    assert losses["partial_entity_recognizer"] == 0 < losses["tok2vec"]


@pytest.mark.parametrize("name", NAMES)
def test_the_gradient_of_the_vectors(english, name):
    rng, [gold] = np.random.default_rng(0), toy.stories(english, [name], 1, known=0.8)
    vectors, received = rng.normal(size=(len(gold), 3)).astype("f"), []
    encoder = Model("fixed", lambda *_, is_train: ([vectors], received.extend), dims={"nO": 3})
    model = NeuralModel(encoder, 4, ["layout"], 0.1)
    pipe = PartialPipe(english.vocab, TASKS[name], model, MarginalLikelihood(), "pipe")
    examples = [Example(english.make_doc(gold.text), gold)]
    pipe.initialize(lambda: examples, labels=["BEFORE", "AFTER"] if name == "temporal" else None)
    for layer in model.dense.values():
        weights = layer.get_ref("output").get_param("W")
        weights[:] = rng.normal(size=weights.shape) / 2

    direction, start, losses = rng.normal(size=vectors.shape), vectors.copy(), []
    for step in (0, 2e-3, -2e-3):
        vectors[:] = start + step * direction
        losses.append(pipe.update(examples)["pipe"])
    numeric = (losses[1] - losses[2]) / 4e-3
    assert abs(numeric) > 0.1
    assert (received[0] * direction).sum() == pytest.approx(numeric, rel=0.03)


def test_a_segmenter_stays_sparse_and_first():
    assert Config().from_str(config(["tag", "segment"]))["nlp"]["pipeline"] == [
        "partial_segmenter",
        "tok2vec",
        "partial_tagger",
    ]
    with pytest.raises(InputError, match="sparse model only"):
        config(["segment"])
