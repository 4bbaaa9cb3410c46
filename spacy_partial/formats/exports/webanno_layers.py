"""The header of a WebAnno TSV 3 file, and which of its columns hold the labels."""

import re
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError, listing, quote
from ...registry import DEFAULT_TASK
from ..base import Reading

_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_BUILT_IN = "de.tudarmstadt.ukp.dkpro.core.api."
_USUAL_LAYERS = {"ner": "NamedEntity", "chunk": "Chunk"}
_USUAL_FEATURES = ("value", "chunkvalue", "label", "type", "entity", "tag", "category")
_IDENTIFIER = re.compile(r"(?i:identifier|identity|(.*_)?id)|.*[a-z]I[dD]")


class Layer(NamedTuple):
    """kind: SP for spans, CH for chains, RL for relations. first: its first column of a row."""

    kind: str
    name: str
    features: list[str]
    first: int
    built_in: bool

    @property
    def end(self) -> int:
        return self.first + max(len(self.features), 1)

    def labelling(self) -> list[str]:
        """The features that may be labels. A slot takes two columns, and is none."""
        before = ["", *self.features]
        return [
            name
            for previous, name in zip(before, self.features)
            if not name.startswith("ROLE_") and not previous.startswith("ROLE_")
        ]


def read_layers(lines: list[tuple[int, str]]) -> list[Layer]:
    layers: list[Layer] = []
    for _, line in lines:
        if declared := _LAYER.match(line):
            name, *features = declared[2].strip().rstrip("|").split("|")
            first = layers[-1].end if layers else 3
            short = name.rpartition(".")[2]
            layers.append(Layer(declared[1], short, features, first, name.startswith(_BUILT_IN)))
    return layers


def label_columns(
    layers: list[Layer], path: Path, reading: Reading, in_folder: bool
) -> dict[int, Layer]:
    """The columns to read. A layer with no feature has its own name as the label."""
    spans = [layer for layer in layers if layer.kind == "SP"]
    names = {
        f"{layer.name}.{feature}".rstrip("."): (layer, feature)
        for layer in spans
        for feature in layer.labelling() or [""]
    }
    if reading.column:
        chosen = []
        for wanted in map(str.strip, reading.column.lower().split(",")):
            found = [(layer, _usual(layer)) for layer in spans if layer.name.lower() == wanted]
            found += [
                pair for name, pair in names.items() if wanted in (name.lower(), pair[1].lower())
            ]
            if not found and not in_folder:
                raise InputError(
                    f"{path} has no layer or feature {quote(wanted)}. Give --column one of: "
                    f"{listing(names, 30) or 'it has none'}."
                )
            if not found:  # a file declares only the layers that it uses
                reading.notes.count(f"Files without the layer {quote(wanted)}", str(path))
            chosen += found[:1]
    else:
        usual = [
            layer
            for layer in spans
            if layer.name == _USUAL_LAYERS.get(reading.task or DEFAULT_TASK)
        ]
        custom = [layer for layer in spans if not layer.built_in]
        bare = not any(layer.labelling() for layer in custom)
        chosen = [(layer, _usual(layer)) for layer in usual or (custom if bare else custom[:1])]
        if chosen and len(names) > len(chosen):
            taken = [name for name, pair in names.items() if pair in chosen]
            reading.notes.say(
                f"WebAnno's labels are taken from {listing(taken)}. --column chooses among: "
                f"{listing(names, 30)}."
            )
    return {
        layer.first + (layer.features.index(feature) if feature else 0): layer
        for layer, feature in chosen
    }


def _usual(layer: Layer) -> str:
    def rank(feature: str) -> tuple[int, bool]:
        usual = (*_USUAL_FEATURES, feature.lower()).index(feature.lower())
        return usual, bool(_IDENTIFIER.fullmatch(feature))

    return min(layer.labelling(), key=rank, default="")
