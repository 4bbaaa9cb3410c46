"""The sparse model: hashed linear features, with a head for each stage of a task."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import srsly
from spacy.strings import get_string_id
from spacy.tokens import Doc
from thinc.api import Model, NumpyOps

from .. import defaults
from ..annotation.marks import BAR
from ..errors import InputError
from ..structures import Scores, Structure
from ..tasks import Encoded, Inputs, Stage, Tokens
from .head import SparseHead
from .table import MAX_ROWS
from .templates import Features, expand

FORMAT_VERSION = 2


class SparseModel(Model[Inputs, Scores]):
    """Trains by its own AdaGrad on the touched rows, since a Thinc optimizer visits every weight.

    The saved model holds its expanded templates, so it outlives any change to a preset.
    """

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
        super().__init__("sparse", _forward, attrs={"dropout_rate": 0.0}, ops=NumpyOps())
        self.templates, self.learn_rate, self.max_rows = list(templates), learn_rate, max_rows
        self.word_dropout = word_dropout
        self.heads: dict[str, SparseHead] = {}
        self.rng = np.random.default_rng(0)

    def start_stage(self, stage: Stage, structure: Structure) -> None:
        """Give the stage a head that has learned nothing."""
        self.heads[stage.name] = self._new_head(expand(self.templates, stage), stage, structure)
        if stage.corrected_column:
            values = [get_string_id(label.replace(BAR, "|")) for label in structure.labels]
            self.heads[stage.name].trust(stage.corrected_column, values, defaults.TRUST)
            for value in map(get_string_id, stage.trusted_as_outside(structure)):
                self.heads[stage.name].trust(stage.corrected_column, [value], defaults.TRUST)

    def widen_stage(self, stage: Stage, structure: Structure) -> None:
        """Make room for the structure's new labels, and keep what was learned."""
        old = self.heads[stage.name]
        self.heads[stage.name] = self._new_head(old.features.templates, stage, structure)
        self.heads[stage.name].copy_weights(old)

    def _new_head(self, templates: list[str], stage: Stage, structure: Structure) -> SparseHead:
        parts = {label: stage.label_parts(label) for label in structure.labels}
        return SparseHead(
            templates, parts, structure.has_transitions, self.learn_rate, self.max_rows
        )

    def columns(self, stage: Stage) -> list[str]:
        """The attributes that the stage's `Inputs` must hold."""
        if stage.name in self.heads:
            return self.heads[stage.name].features.columns
        return Features(expand(self.templates, stage)).columns

    def inputs(self, stage: Stage, tokens: Tokens, encoded: Encoded) -> Inputs:
        return stage.inputs(tokens, encoded, self.columns(stage))

    def prepare(self, docs: Sequence[Doc]) -> None:
        """See a few training documents, before any stage is started."""

    def take_over(self, other: "SparseModel") -> None:
        """Go on from what another model has learned."""
        if type(other) is not type(self):
            raise InputError(
                f"The base has a {other.name} model, and this config a {self.name} one. Make the "
                "config with `spacy partial config --base`."
            )
        self.heads = other.heads

    def reading(self, docs: Sequence[Doc], is_train: bool) -> AbstractContextManager:
        """Within this, `inputs` may be taken from these Docs, and scored."""
        return nullcontext()

    def finish_update(self, optimizer: Any = None) -> None:
        for head in self.heads.values():
            head.finish_update()

    def to_bytes(self) -> bytes:
        heads = {stage: head.state() for stage, head in self.heads.items()}
        return srsly.msgpack_dumps({"version": FORMAT_VERSION, "heads": heads})

    def from_bytes(self, bytes_data: bytes) -> "SparseModel":
        saved: Any = srsly.msgpack_loads(bytes_data)
        if saved["version"] > FORMAT_VERSION:
            raise InputError(
                f"This model has format version {saved['version']}. Upgrade spacy_partial."
            )
        self.heads = {
            stage: SparseHead.from_state(state, self.learn_rate, self.max_rows)
            for stage, state in saved["heads"].items()
        }
        return self


def _forward(model: SparseModel, inputs: Inputs, is_train: bool) -> tuple[Scores, Callable]:
    head = model.heads[inputs.stage]
    if not is_train:
        return head.predict(inputs), lambda d_scores: None
    dropout = model.attrs["dropout_rate"]
    if not 0 <= dropout < 1:
        raise InputError(f"The dropout is {dropout}. Give a rate from 0 up to 1, such as 0.1.")
    return head.begin_update(inputs, dropout, model.word_dropout, model.rng)
