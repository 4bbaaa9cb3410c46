"""The trial fits by which a component chooses what to assume of unmarked text."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.util import replace_model_node

from .. import defaults
from ..features.tokens import Tokens
from ..learning import Learner, Recipe, Schedule
from ..learning.fitting import fit_trial
from ..learning.span_only import Fit
from ..models import SparseModel
from ..models.frozen import FrozenModel
from ..objectives import Objective
from ..problems import Problem
from ..stages import Stage
from ..tasks import Task
from .route import with_inputs
from .schedules import trial_schedule

_BATCHES_A_TRIAL_EPOCH, _SMALLEST_TRIAL_BATCH = 100, 16
_TOKENS_OVER_AN_ENCODER = 40_000  # that a trial trains on, at most
_EPOCHS_OF_A_JUDGE, _SHARE_OF_A_JUDGE = 3, 0.3

Parts = Sequence[tuple[Tokens, Problem]]


def rate_trials(
    task: Task, stage: Stage, parts: Parts, model: SparseModel, nlp: Language | None, lang: str
) -> tuple[Problem, Fit]:
    """The corpus with a model's inputs, and a way to fit that model on a part of it.

    A model with an encoder chooses for itself: the more it can learn by heart, the lower the rate
    that suits it. One that corrects an earlier component cannot, since that has not run yet.
    """
    if model.layers and not stage.features.correction:
        return _with_an_encoder(stage, parts, _standing_alone(model, nlp), nlp)
    return _with_words_alone(task, stage, parts, lang)


def text_trials(
    task: Task, lang: str, model: SparseModel | None, stage: Stage, parts: Parts
) -> tuple[Problem, Fit]:
    """The same for judging marks: a new model of the words, over the encoder of a frozen `model`.

    Training is short, since a model learns what is regular before it learns the mistakes.
    """
    if not isinstance(model, FrozenModel) or stage.features.correction:
        return _with_words_alone(task, stage, parts, lang, _EPOCHS_OF_A_JUDGE)
    judge = model.copy()
    judge.templates, judge.trial_share = ["words"], _SHARE_OF_A_JUDGE
    judge.prepare([])
    judge.start_stage(stage.name, stage.features, parts[0][1].structure, lang)
    return _with_an_encoder(stage, parts, judge, None)


def _with_words_alone(
    task: Task, stage: Stage, parts: Parts, lang: str, epochs: int = 0
) -> tuple[Problem, Fit]:
    plain = task.unconfigured().stages[task.stages.index(stage)]
    settings = task.defaults
    model = SparseModel(["words"], settings.learn_rate, defaults.MAX_ROWS, settings.word_dropout)
    model.start_stage(stage.name, plain.features, parts[0][1].structure, lang)

    def fit_part(problem: Problem, objective: Objective) -> Learner:
        size = max(problem.n_units // _BATCHES_A_TRIAL_EPOCH, _SMALLEST_TRIAL_BATCH)
        schedule = Schedule.of_epochs(epochs or settings.epochs, size, defaults.DROPOUT)
        return fit_trial(Recipe(model, objective, schedule), problem, objective)

    corpus = Problem.join([with_inputs(problem, plain, tokens, model) for tokens, problem in parts])
    return corpus, fit_part


def _with_an_encoder(
    stage: Stage, parts: Parts, model: SparseModel, nlp: Language | None
) -> tuple[Problem, Fit]:
    schedule = trial_schedule(nlp, model.trial_share)

    def fit_part(problem: Problem, objective: Objective) -> Learner:
        n_kept = math.ceil(problem.n_units * min(_TOKENS_OVER_AN_ENCODER / problem.n_places, 1))
        sample = problem.take(np.arange(n_kept) * problem.n_units // n_kept)
        return fit_trial(Recipe(model, objective, schedule), sample, objective)

    corpus = Problem.join([with_inputs(problem, stage, tokens, model) for tokens, problem in parts])
    return model.for_fitting(corpus, [doc for tokens, _ in parts for doc in tokens.docs]), fit_part


def _standing_alone(model: SparseModel, nlp: Language | None) -> SparseModel:
    """A copy that has a copy of each shared encoder, in place of its listener."""
    alone = model.copy()
    nodes = {node.id: node for node in alone.walk()}
    encoder: Any
    for _, encoder in nlp.pipeline if nlp else ():
        for listener in getattr(encoder, "listeners", ()):
            if listener.id in nodes:
                copy = encoder.model.copy()
                if embed := copy.attrs.get("replace_listener"):  # a transformer's
                    copy = embed(copy)
                replace_model_node(alone, nodes[listener.id], copy)
    return alone
