"""Feature templates, such as `lower[-1]+lower[0]`: attributes of a variable and its neighbours."""

import re
from collections.abc import Sequence

import numpy as np
from spacy.strings import hash_string  # type: ignore[attr-defined]

from ..errors import InputError, quote
from ..tasks import Inputs, Stage

_PART = re.compile(r"([\w.]+)(?:\[([+-]?\d{1,2})\])?")
_TEMPLATE = re.compile(rf"{_PART.pattern}(\+{_PART.pattern})*")
_PLACE_NUMBER = re.compile(r"\d+\.")
# How surely an attribute tells which word this is
_GIVEAWAYS = {"word": 1.0, "lower": 1.0} | {
    f"{affix}{size}": 0.5 if size == 3 else 1.0
    for affix in ("prefix", "suffix")
    for size in range(3, 10)
}


def _meaning(entry: str, stage: Stage) -> Sequence[str]:
    entry = entry.replace(" ", "")
    if entry in stage.presets:
        return stage.presets[entry]
    parts = _PART.findall(entry) if _TEMPLATE.fullmatch(entry) else ()
    return [entry] if parts and all(name in stage.columns for name, _ in parts) else []


def expand(entries: Sequence[str], stage: Stage) -> list[str]:
    """The templates that a config's entries mean for this stage: those whose columns it has."""
    return list(dict.fromkeys(template for entry in entries for template in _meaning(entry, stage)))


def check_templates(entries: Sequence[str], stages: Sequence[Stage]) -> None:
    for entry in entries:
        if not any(_meaning(entry, stage) for stage in stages):
            presets = stages[-1].presets
            raise InputError(
                f"{quote(entry)} is no feature template for {stages[-1].findings}. Give a preset "
                f"({', '.join(presets)}), or columns joined by +, as in "
                f"{quote(presets['words'][-1])}. docs/training.md lists the columns."
            )


class Features:
    """Templates in the form that the hashing kernel reads. A bias is always among them."""

    def __init__(self, templates: Sequence[str]) -> None:
        self.templates = list(templates)
        parsed = [_PART.findall(template) for template in ["", *templates]]
        self.columns = sorted({name for parts in parsed for name, _ in parts})
        parts = [(self.columns.index(name), int(at or 0)) for parts in parsed for name, at in parts]
        self._parts = np.array(parts, dtype=np.int64).reshape(-1, 2)
        self._limits = np.cumsum([0, *map(len, parsed)], dtype=np.uint64)
        # Numbered places, such as gap1 and gap2, share their weights: they are a bag of words.
        names = [[(_PLACE_NUMBER.sub(".", name), int(at or 0)) for name, at in p] for p in parsed]
        self._seeds = np.array([hash_string(repr(name)) for name in names], dtype=np.uint64)
        own = [[_GIVEAWAYS.get(name, 0) for name, at in p if not int(at or 0)] for p in parsed]
        self.giveaways = np.array([max(levels, default=0) for levels in own], dtype=np.float32)

    def keys(self, inputs: Inputs) -> np.ndarray:
        """uint64 (n_variables, n_templates + 1), never zero."""
        from .sparse_kernels import hash_features

        keys = np.empty((len(inputs.columns), len(self._seeds)), dtype=np.uint64)
        problem = (inputs.columns, inputs.opens_context, self._parts, self._limits, self._seeds)
        hash_features(*problem, keys)
        return keys
