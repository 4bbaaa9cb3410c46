"""From templates and columns to the keys of a weight table."""

import re
from collections.abc import Sequence

import numpy as np
from spacy.strings import hash_string  # type: ignore[attr-defined]

from ..features.columns import PART
from ..problems import Inputs

_POSITION_NUMBER = re.compile(r"\d+\.")
# How surely an attribute tells which word this is
_GIVEAWAYS = {"word": 1.0, "lower": 1.0, "text": 1.0, "first.lower": 1.0, "last.lower": 1.0} | {
    f"{affix}{size}": 0.5 if size == 3 else 1.0
    for affix in ("prefix", "suffix")
    for size in range(3, 10)
}


class FeatureHasher:
    """Templates in the form that the hashing kernel reads. A bias is always among them."""

    def __init__(self, templates: Sequence[str]) -> None:
        self.templates = list(templates)
        parsed = [PART.findall(template) for template in ["", *templates]]
        self.columns = sorted({name for parts in parsed for name, _ in parts})
        parts = [(self.columns.index(name), int(at or 0)) for parts in parsed for name, at in parts]
        self._parts = np.array(parts, dtype=np.int64).reshape(-1, 2)
        self._limits = np.cumsum([0, *map(len, parsed)], dtype=np.uint64)
        # Numbered positions, such as gap1 and gap2, share their weights: they are a bag of words.
        names = [
            [(_POSITION_NUMBER.sub(".", name), int(at or 0)) for name, at in p] for p in parsed
        ]
        self._seeds = np.array([hash_string(repr(name)) for name in names], dtype=np.uint64)
        of_word = [[_GIVEAWAYS.get(name, 0) for name, at in p if not int(at or 0)] for p in parsed]
        self.giveaways = np.array([max(levels, default=0) for levels in of_word], dtype=np.float32)

    def keys(self, inputs: Inputs) -> np.ndarray:
        """uint64 (n_variables, n_templates + 1), never zero."""
        from .sparse_kernels import hash_features

        keys = np.empty((len(inputs.columns), len(self._seeds)), dtype=np.uint64)
        layout = (inputs.columns, inputs.opens_context, self._parts, self._limits, self._seeds)
        hash_features(*layout, keys)
        return keys
