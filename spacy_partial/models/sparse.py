"""The sparse model: hashed linear features, with a head for each stage of a task."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model, NumpyOps

from .. import defaults
from ..checksums import sealed, unsealed
from ..errors import InputError
from ..features.columns import FeatureSet, expand
from ..problems import Problem
from ..structures import Scores, Structure
from .embedding import Embedding
from .hashing import FeatureHasher
from .head import SparseHead
from .pooling import add_pooled, token_problem, token_stage, token_tags
from .table import MAX_ROWS

FORMAT_VERSION = 3


class SparseModel(Model[Problem, Scores]):
    """Trains by its own AdaGrad on the touched rows, since a Thinc optimizer visits every weight.

    The saved model holds its expanded templates, so it outlives any change to a preset.

    problem_of: its component's way from Docs to a Problem, since `spacy debug model` passes Docs.
    """

    kind = "sparse"
    requirements: tuple[str, ...] = ()  # that a package of it needs, besides spacy_partial
    trial_share = 1.0  # of training's steps, for each of the fits that choose a rate
    problem_of: Callable[["SparseModel", list[Doc]], Problem]

    def __init__(
        self, templates: Sequence[str], learn_rate: float, max_rows: int, word_dropout: float = 0.0
    ) -> None:
        if not 0 <= word_dropout < 1:
            raise InputError(f"word_dropout is {word_dropout}. Give a rate from 0 up to 1.")
        if not templates or not 0 < learn_rate < np.inf or not 0 < max_rows <= MAX_ROWS:
            raise InputError(
                f"The sparse model got templates={list(templates)}, learn_rate={learn_rate} and "
                f"max_rows={max_rows}. Give some templates, a positive rate, and 1 to "
                f"{MAX_ROWS:,} rows."
            )
        super().__init__(self.kind, _forward, attrs={"dropout_rate": 0.0}, ops=NumpyOps())
        self.templates, self.learn_rate, self.max_rows = list(templates), learn_rate, max_rows
        self.word_dropout = word_dropout
        self.heads: dict[str, SparseHead] = {}
        self.rng = np.random.default_rng(0)

    def start_stage(
        self, stage: str, features: FeatureSet, structure: Structure, lang: str = "en"
    ) -> None:
        """Give the stage a head for these labels. What it has learned of some of them stays."""
        old = self.heads.get(stage)
        head = self.heads[stage] = SparseHead(
            old.features.templates if old else expand(self.templates, features, lang),
            {label: structure.label_parts(label) for label in structure.labels},
            structure.has_transitions,
            self.learn_rate,
            self.max_rows,
        )
        if old:
            head.copy_weights(old)
        elif correction := features.correction:
            head.trust(correction.column, correction.trusted(structure), defaults.TRUST)
        if features.of_tokens:
            self.start_stage(token_stage(stage), features.of_tokens, token_tags(structure), lang)

    def columns(self, stage: str, features: FeatureSet) -> list[str]:
        """The attributes that the stage's `Inputs` must hold."""
        if stage in self.heads:
            return self.heads[stage].features.columns
        return FeatureHasher(expand(self.templates, features)).columns

    def heads_of(self, stage: str) -> list[SparseHead]:
        return [self.heads[name] for name in (stage, token_stage(stage)) if name in self.heads]

    def token_columns(self, stage: str, features: FeatureSet) -> list[str]:
        """Those of `Inputs.of_tokens`, if the stage has any."""
        return self.columns(token_stage(stage), features.of_tokens) if features.of_tokens else []

    def prepare(self, docs: Sequence[Doc]) -> None:
        """See a few training documents, and forget all stages."""
        self.heads = {}

    def take_over(self, other: "SparseModel") -> None:
        """Go on from what another model has learned."""
        if type(other) is not type(self):
            raise InputError(
                f"The base has a {other.name} model, and this config a {self.name} one. Make the "
                "config with `spacy partial config --base`."
            )
        self.heads = other.heads

    def loaded_from(self, folder: Path) -> None:
        """Hear where the model's file lay, and so whatever `to_disk` wrote beside it."""

    def read_ahead(self, docs: Sequence[Doc]) -> None:
        """Do for the training documents, all at once, what no epoch need do again."""

    def embed(self, docs: Sequence[Doc], is_train: bool) -> Embedding | None:
        """The vectors of these Docs, if the model reads any."""
        return None

    def for_fitting(self, problem: Problem, docs: Sequence[Doc]) -> Problem:
        """The problem of these Docs, with whatever `fit` needs of them besides features."""
        return problem

    def score(self, problem: Problem, is_train: bool) -> tuple[Scores, Callable]:
        """The forward pass. The backward one takes the gradient, and a weight for the loss."""
        return self._score_with(self._score_variables, problem, is_train)

    def _score_with(
        self, score_variables: Callable, problem: Problem, is_train: bool
    ) -> tuple[Scores, Callable]:
        scores, backprop_own = score_variables(problem, is_train)
        if not problem.inputs.of_tokens or not len(problem):
            return scores, backprop_own
        tags, backprop_tags = score_variables(token_problem(problem), is_train)
        unpool = add_pooled(scores, tags, problem, self.heads)

        def backprop(d_scores: Scores, weight: float = 1.0) -> None:
            backprop_own(d_scores, weight)
            backprop_tags(unpool(d_scores), weight)

        return scores, backprop

    def _score_variables(self, problem: Problem, is_train: bool) -> tuple[Scores, Callable]:
        head = self.heads[problem.stage]
        if not is_train:
            return head.predict(problem.inputs), lambda d_scores: None
        dropout = self.attrs["dropout_rate"]
        if not 0 <= dropout < 1:
            raise InputError(f"The dropout is {dropout}. Give a rate from 0 up to 1, such as 0.1.")
        return head.begin_update(problem.inputs, dropout, self.word_dropout, self.rng)

    def copy(self) -> Self:
        """An independent model with the same weights. Thinc's copy knows only its parameters."""
        return copy.deepcopy(self)

    def finish_update(self, optimizer: Any = None) -> None:
        for head in self.heads.values():
            head.finish_update()

    def to_bytes(self) -> bytes:
        heads = {stage: head.state() for stage, head in self.heads.items()}
        return sealed({"version": FORMAT_VERSION, "heads": heads})

    def from_bytes(self, bytes_data: bytes) -> "SparseModel":
        with unsealed(bytes_data, "version", FORMAT_VERSION, first_sealed=3) as saved:
            self.heads = {
                stage: SparseHead.from_state(state, self.learn_rate, self.max_rows)
                for stage, state in saved["heads"].items()
            }
        return self


def _forward(
    model: SparseModel, problem: Problem | list[Doc], is_train: bool
) -> tuple[Scores, Callable]:
    if isinstance(problem, list):  # no shared encoder has run, so only the features score
        by_features = partial(SparseModel._score_variables, model)
        return model._score_with(by_features, model.problem_of(model, problem), is_train)
    return model.score(problem, is_train)
