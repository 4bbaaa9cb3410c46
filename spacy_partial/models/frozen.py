"""The frozen model: a small layer over a pretrained encoder's vectors, beside sparse features."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model

from .. import defaults
from ..checksums import sealed, unsealed
from ..encoders import Encoder
from ..encoders.checkpoint import verify_copy
from ..encoders.encoder import VERSION as VECTORS_VERSION
from ..errors import InputError
from ..features.columns import FeatureSet
from ..features.tokens import Tokens
from ..problems import Problem
from ..structures import Scores, Structure
from .embedding import Embedding, FixedEmbedding
from .sparse import SparseModel
from .top_layer import Reading, layer_from_state, layer_state, top_layer

FORMAT_VERSION = 2
_ENCODER_FOLDER = "encoder"  # beside the model's file


class FrozenModel(SparseModel):
    """The encoder never learns, so each passage is encoded once, however often it is read.

    `to_bytes` only names the encoder. `to_disk` copies its files too.
    """

    kind = "frozen"
    trial_share = 1 / 2
    requirements = ("torch", "transformers>=4.56")

    def __init__(
        self,
        encoder: str,
        templates: Sequence[str],
        hidden_width: int,
        dropout: float,
        learn_rate: float,
        word_dropout: float,
    ) -> None:
        if hidden_width < 1 or not 0 <= dropout < 1:
            raise InputError(
                f"The frozen model got hidden_width={hidden_width} and dropout={dropout}. Give a "
                "positive width such as 256, and a rate from 0 up to 1."
            )
        super().__init__(templates, learn_rate, defaults.MAX_ROWS, word_dropout)
        self.encoder, self.hidden_width, self.dropout = Encoder(encoder), hidden_width, dropout
        self.tops: dict[str, Model] = {}

    def prepare(self, docs: Sequence[Doc]) -> None:
        super().prepare(docs)
        self._set_tops({})

    def read_ahead(self, docs: Sequence[Doc]) -> None:
        self.encoder.fill_store(passages_of(Tokens(docs)))

    def start_stage(
        self, stage: str, features: FeatureSet, structure: Structure, lang: str = "en"
    ) -> None:
        n_labels = len(structure.labels)
        if stage in self.tops:
            columns = [structure.index[label] for label in self.heads[stage].labels]
            top = layer_from_state(layer_state(self.tops[stage]), columns, n_labels)
        else:
            sizes = features.n_anchors, self.encoder.width, self.hidden_width, n_labels
            top = top_layer(*sizes, self.rng)
        super().start_stage(stage, features, structure, lang)
        self._set_tops({**self.tops, stage: top})

    def take_over(self, other: SparseModel) -> None:
        super().take_over(other)
        assert isinstance(other, FrozenModel)
        self.encoder = other.encoder
        self._set_tops(other.tops)

    def embed(self, docs: Sequence[Doc], is_train: bool) -> Embedding:
        tokens = Tokens(docs)
        return FixedEmbedding(self.encoder.vectors(passages_of(tokens)), tokens)

    def for_fitting(self, problem: Problem, docs: Sequence[Doc]) -> Problem:
        return self.embed(docs, is_train=False).attach(problem)

    def _score_variables(self, problem: Problem, is_train: bool) -> tuple[Scores, Callable]:
        scores, backprop_sparse = super()._score_variables(problem, is_train)
        if not len(problem):
            return scores, backprop_sparse
        if not problem.inputs.vectors:
            raise InputError("This model reads an encoder's vectors, and the problem has none.")
        reading = Reading(problem, self.dropout, self.rng if is_train else None)
        added, backprop_top = self.tops[problem.stage](reading, is_train)

        def backprop(d_scores: Scores, weight: float = 1.0) -> None:
            backprop_top((weight * d_scores.labels).astype(np.float32))
            backprop_sparse(d_scores, weight)

        return scores._replace(labels=scores.labels + added), backprop

    def finish_update(self, optimizer: Any = None) -> None:
        super().finish_update()
        if optimizer:
            Model.finish_update(self, optimizer)

    def to_bytes(self) -> bytes:
        return sealed(
            {
                "frozen": FORMAT_VERSION,
                "vectors": VECTORS_VERSION,
                "encoder": [self.encoder.name, self.encoder.revision if self.tops else None],
                "tops": {stage: layer_state(top) for stage, top in self.tops.items()},
                "sparse": super().to_bytes(),
            }
        )

    def from_bytes(self, bytes_data: bytes) -> "FrozenModel":
        with unsealed(bytes_data, "frozen", FORMAT_VERSION, first_sealed=2) as saved:
            if saved["vectors"] > VECTORS_VERSION:
                raise InputError("This model was saved by a later release. Upgrade spacy_partial.")
            super().from_bytes(saved["sparse"])
            self.encoder = Encoder(*saved["encoder"])
            self._set_tops({name: layer_from_state(top) for name, top in saved["tops"].items()})
        return self

    def to_disk(self, path: Path | str) -> None:
        super().to_disk(path)
        if self.tops:
            self.encoder.save(Path(path).parent / _ENCODER_FOLDER)

    def loaded_from(self, folder: Path) -> None:
        if self.tops:
            copy = folder.resolve() / _ENCODER_FOLDER
            verify_copy(copy)
            self.encoder = Encoder(self.encoder.name, self.encoder.revision, copy)

    def _set_tops(self, tops: dict[str, Model]) -> None:
        self.tops = dict(tops)
        self.layers[:] = tops.values()


def passages_of(tokens: Tokens) -> list[list[str]]:
    """The words of each passage. A sentence has the same vectors alone and in running text."""
    words = tokens.spellings()
    limits = [*np.flatnonzero(tokens.opens_passage).tolist(), len(words)]
    return [words[first:last] for first, last in pairwise(limits)]
