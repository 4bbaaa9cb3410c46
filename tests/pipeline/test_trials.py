"""The rate for unmarked text is chosen with the model that will use it."""

import random
import zlib

import numpy as np
import pytest
from pipeline import toy
from pipeline.test_encoders import SMALL, config
from spacy.util import fix_random_seed, load_model_from_config
from thinc.api import Config

from spacy_partial import Annotation
from spacy_partial.encoders import Encoder
from spacy_partial.learning import Recipe, fitting
from spacy_partial.objectives import PositiveUnlabelled
from spacy_partial.pipeline import trials

NAME = "partial_entity_recognizer"
NAMES = [f"w{number}" for number in range(0, 600, 6)]


def corpus(nlp, count, marked):
    """A sixth of the words are names, and neither spelling nor context shows which."""
    rng, docs = random.Random(0), []
    for _ in range(count):
        docs.append(doc := nlp.make_doc(" ".join(f"w{rng.randrange(600)}" for _ in range(10))))
        for token in doc:
            if token.text in NAMES and rng.random() < marked:
                Annotation(doc, "ner").span(token, "NAME")
    return toy.as_examples(nlp, docs)


def pipeline(model, overrides, **settings):
    text = config(["ner"], model, **settings)
    fix_random_seed(0)
    return load_model_from_config(Config().from_str(text, overrides=overrides), auto_fill=True)


@pytest.fixture
def fits(monkeypatch):
    """The recipe, the problem and the outcome of each trial."""
    seen = []

    def fit_trial(recipe, problem, objective):
        seen.append((recipe, problem, fitting.fit_trial(recipe, problem, objective)))
        return seen[-1][2]

    monkeypatch.setattr(trials, "fit_trial", fit_trial)
    return seen


def test_a_frozen_model_chooses_a_rate_that_finds_the_unmarked_names(monkeypatch, fits):
    def vectors(self, passages):
        """An encoder that knows the names, and gives each word some noise of its own."""
        words = [word for passage in passages for word in passage]
        noise = [np.random.default_rng(zlib.crc32(word.encode())).normal(size=8) for word in words]
        return np.array(noise, np.float16) + np.isin(words, NAMES)[:, None] * np.float16(2)

    monkeypatch.setattr(Encoder, "vectors", vectors)
    monkeypatch.setattr(Encoder, "fill_store", lambda self, passages: None)
    nlp = pipeline("frozen", {"training.optimizer.learn_rate.total_steps": 100})
    examples = corpus(nlp, 400, marked=0.2)
    nlp.initialize(lambda: examples)
    assert {recipe.model.kind for recipe, _, _ in fits} == {"frozen"}

    recipe, problem, _ = fits[0]
    is_name = problem.inputs.vectors.table[problem.inputs.vectors.rows[:, 0]].mean(axis=1) > 1

    def f1(rate):
        objective = PositiveUnlabelled().assuming({"NAME": rate})
        whole = Recipe(recipe.model, objective, trials.trial_schedule(nlp, 1))
        learner = fitting.fit(problem, whole, np.random.default_rng(0))
        found = learner.best(problem.unconstrained()) > 0
        return 2 * (found & is_name).sum() / (found.sum() + is_name.sum())

    assert f1(nlp.get_pipe(NAME).cfg["assumed"]["ner"]["NAME"]) > 0.85
    assert f1(0.6) < 0.5


def learned_by_trials(nlp, encoder, fits):
    """Whether the trials moved the weights of the shared encoder, and those of their own copy."""
    examples = corpus(nlp, 200, marked=0.5)
    nlp.get_pipe(encoder).initialize(lambda: examples, nlp=nlp)
    before = nlp.get_pipe(encoder).model.to_bytes()
    nlp.get_pipe(NAME).initialize(lambda: examples, nlp=nlp)
    recipe, _, learner = fits[0]
    copy_moved = learner.model.layers[0].to_bytes() != recipe.model.layers[0].to_bytes()
    nlp.update(examples[:2], sgd=False)  # the component still listens
    return nlp.get_pipe(encoder).model.to_bytes() != before, copy_moved


def test_a_cnn_chooses_with_a_copy_of_its_encoder(fits):
    nlp = pipeline("cnn", SMALL | {"training.optimizer.learn_rate.total_steps": 48})
    assert learned_by_trials(nlp, "tok2vec", fits) == (False, True)
    assert {recipe.schedule.max_steps for recipe, _, _ in fits} == {12}


@pytest.mark.pretrained
def test_a_transformer_chooses_with_a_copy_of_its_encoder(fits):
    pytest.importorskip("spacy_transformers", reason="needs the transformers extra")
    overrides = {"training.optimizer.learn_rate.total_steps": 12, "training.batcher.size": 40}
    nlp = pipeline("transformer", overrides, encoder=str(toy.TINY_ENCODER))
    assert learned_by_trials(nlp, "transformer", fits) == (False, True)
