"""Feature templates, such as `lower[-1]+lower[0]`: attributes of a variable and its neighbours."""

import re
from collections.abc import Sequence

from ..errors import InputError, quote
from .columns import FeatureSet

PART = re.compile(r"([\w.]+)(?:\[([+-]?\d{1,2})\])?")
_TEMPLATE = re.compile(rf"{PART.pattern}(\+{PART.pattern})*")
_ENGLISH_COLUMN = re.compile(r"\bgroup\b")


def _meaning(entry: str, features: FeatureSet, lang: str) -> Sequence[str]:
    entry = entry.replace(" ", "")
    if entry in features.presets:
        preset = features.presets[entry]
        return preset if lang == "en" else [_ENGLISH_COLUMN.sub("casing", t) for t in preset]
    parts = PART.findall(entry) if _TEMPLATE.fullmatch(entry) else ()
    return [entry] if parts and all(name in features for name, _ in parts) else []


def expand(entries: Sequence[str], features: FeatureSet, lang: str = "en") -> list[str]:
    """The templates that a config's entries mean for a stage: those whose columns it has."""
    return list(dict.fromkeys(t for entry in entries for t in _meaning(entry, features, lang)))


def check_templates(entries: Sequence[str], stages: Sequence[FeatureSet], findings: str) -> None:
    for entry in entries:
        if not any(expand([entry], features) for features in stages):
            presets = stages[-1].presets
            raise InputError(
                f"{quote(entry)} is no feature template for {findings}. Give a preset "
                f"({', '.join(presets)}), or columns joined by +, as in "
                f"{quote(presets['words'][-1])}. docs/training.md lists the columns."
            )
