"""WebAnno TSV 3, as WebAnno and INCEpTION write it. A file is one document."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import chain, repeat
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError, listing, quote
from ...registry import DEFAULT_TASK, get_task
from ..base import Reading, at, check_length
from .passes import Entry, Link, Marked, Pass, tool_labels

SIGNATURE = "#FORMAT=WebAnno TSV 3"

_ROW = re.compile(r"(\d+)-\d+(\.\d+)?\t(\d{1,15})-(\d{1,15})\t")
_STACKED = re.compile(r"(?:\\.|[^|])+")
_NUMBERED = re.compile(r"((?:\\.|[^\\])*?)\[(\d+)\]")
_ESCAPE = re.compile(r"\\(->|[\\\[\]|_;*tnr])")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r"}
_SOURCE = re.compile(r"(\d+-\d+(?:\.\d+)?)(?:\[(\d+)_(\d+)\])?")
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
            if not name.startswith(("ROLE_", "BT_")) and not previous.startswith("ROLE_")
        ]


class _Unit(NamedTuple):
    """A token or a part of one, with offsets of characters. parent: a part's token."""

    line: int
    start: int
    end: int
    cells: list[str]
    parent: "_Unit | None" = None


class _Name(NamedTuple):
    """How a relation finds a span: by its number, or else by its first row."""

    layer: str
    row: str
    number: str


def parse(path: Path, reading: Reading, in_folder: bool = False) -> Iterator[Entry]:
    lines = reading.lines(path)
    first = next((line.strip() for _, line in lines if line.strip()), "")
    if not first.startswith(SIGNATURE):
        raise InputError(
            f"{path} begins with {quote(first)}, and not with {SIGNATURE}. Export the document as "
            "WebAnno TSV v3."
        )
    layers = _read_layers(lines)
    text, units, sentences = _document(lines, layers[-1].end if layers else 3, path, reading)
    columns, spans = label_columns(layers, _all_layers, path, reading, in_folder), []
    for column, layer in columns.items():
        spans += _spans(units, column, layer, text)
    links: list[Link] | None = None
    for layer in layers:
        base = layer.features[-1].rpartition(".")[2] if layer.features else None
        if layer.kind == "RL" and any(base == each.name for each in columns.values()):
            links = (links or []) + _links(units, layer, str(base), spans, path)
        elif layer not in columns.values():
            if layer.kind == "SP":
                n_left_out = len(_spans(units, layer.first, layer, text))
            else:  # the last column has an item for each relation, or for each token of a link
                cells = (unit.cells[layer.end - 1] for unit in units)
                items = [item for cell in cells for item in _stacked(cell)]
                n_left_out = len(items if layer.kind == "RL" else set(items))
            what = {"SP": "Spans", "CH": "Links", "RL": "Relations"}[layer.kind]
            reading.notes.count(f"{what} of the layer {layer.name} left out", str(path), n_left_out)
    pass_ = Pass(str(path), spans, submitted=bool(spans), links=links)
    yield Entry(text, [pass_], {"file": path.name}, sentences=sentences)


def _unescaped(value: str) -> str:
    return _ESCAPE.sub(lambda found: _CONTROLS.get(found[1], found[1]), value)


def _utf16(text: str) -> bytes:
    return text.encode("utf-16-le")


def _document(
    lines: list[tuple[int, str]], n_columns: int, path: Path, reading: Reading
) -> tuple[str, list[_Unit], list[int]]:
    """The text, its units, and where its sentences start.

    The tokens spell the text, and their offsets give the gaps, whatever they count.
    """
    pieces: list[str] = []
    units: list[_Unit] = []
    shown: list[str] = []  # the #Text lines of the next sentence
    sentences: list[tuple[int, int, str]] = []
    sentence, token, length, token_start, token_end = None, None, 0, 0, 0
    for number, line in lines:
        if line.startswith("#Text="):
            shown.append(_unescaped(line.removeprefix("#Text=")))
        if line.startswith("#") or not line.strip():
            continue
        with at(f"{path}:{number}"):
            row, cells = _ROW.match(line), line.split("\t")
            if not row or len(cells) < n_columns or any(map(str.strip, cells[n_columns:])):
                raise InputError(
                    f"{quote(line)} is not a token's row, with the {n_columns} columns that the "
                    "header declares and tabs between them. Export the document again."
                )
            start, end = int(row[3]), int(row[4])
            word = _word(cells[2], end - start)
            if row[2] and token and token_start <= start <= end <= token_end:
                whole, skipped = pieces[-1], start - token_start
                if len(whole) != token_end - token_start:
                    skipped = len(_utf16(whole)[: 2 * skipped].decode("utf-16-le", "ignore"))
                first = token.start + skipped
                units.append(_Unit(number, first, first + len(word), cells, token))
                continue
            if row[2]:
                raise InputError(f"The sub-token {quote(word)} lies outside its token. Correct it.")
            # Some writers count each sentence from 0.
            gap = start - token_end if start >= token_end else 1
            check_length(length + gap + len(word))
            opens = row[1] != sentence
            pieces += [" " * gap, word]
            token = _Unit(number, length + gap, length + gap + len(word), cells)
            units.append(token)
            if opens:
                sentences.append((token.start, number, "\n".join(shown).strip()))
            sentence, shown, length, token_start, token_end = row[1], [], token.end, start, end
    text, starts = "".join(pieces), [start for start, _, _ in sentences]
    pieces = [text[: starts[0]]] if starts else []
    for (start, number, written), end in zip(sentences, [*starts[1:], length]):
        spelt = text[start:end]
        if len(written) > len(spelt.rstrip()):
            written = "\n".join(line.rstrip(" ") for line in written.split("\n"))
        if written.split() == spelt.split() and len(written) == len(spelt.rstrip()):
            spelt = written + spelt[len(written) :]  # it knows which whitespace the gaps hold
        elif "".join(written.split()) != "".join(spelt.split()):
            what = "Sentences whose #Text differs from their tokens, which were taken"
            reading.notes.count(what, f"{path}:{number}")
        pieces.append(spelt)
    return "".join(pieces), units, starts


def _word(cell: str, length: int) -> str:
    for word in (_unescaped(cell), cell):
        if length in (len(word), len(_utf16(word)) // 2):
            return word
    raise InputError(
        f"The offsets of {quote(cell)} cover {length} characters. Was the file edited? Correct "
        "the token or its offsets."
    )


def _stacked(cell: str) -> list[str]:
    return [] if cell.strip() == "_" else _STACKED.findall(cell.strip())


def _spans(units: list[_Unit], column: int, layer: Layer, text: str) -> list[Marked]:
    parts: dict[Hashable, dict[int, _Unit]] = defaultdict(dict)
    labels = {}
    for unit in units:
        items = _stacked(unit.cells[column])
        if items and not layer.labelling():  # any number is on the slots' roles
            items = [item if _NUMBERED.fullmatch(item) else "*" for item in items]
        elif not items and unit.cells[column].strip() == "_":
            # Some writers give a feature with no value as _, so the layer's others show the span.
            others = (unit.cells[layer.first + layer.features.index(f)] for f in layer.labelling())
            fullest = max(map(_stacked, others), key=len, default=[])
            items = [re.sub(r".*?(\[\d+\])?$", r"*\1", item, count=1) for item in fullest]
        for position, item in enumerate(items):
            numbered = _NUMBERED.fullmatch(item)
            key = numbered[2] if numbered else (unit.line, position)
            label = numbered[1] if numbered else item
            if label != "*" or key not in labels:
                labels[key] = "" if label == "*" else _unescaped(label)
            if unit.parent and _narrows(unit, unit.parent):
                parts[key].pop(unit.parent.line, None)
            parts[key][unit.line] = unit
    spans = []
    for key, by_line in parts.items():
        start, end = min(u.start for u in by_line.values()), max(u.end for u in by_line.values())
        label = labels[key] if layer.labelling() else layer.name
        first = min(by_line.values()).cells[0]
        name = _Name(layer.name, first, key if isinstance(key, str) else "0")
        spans.append(Marked(start, end, tool_labels([label]), text[start:end], id=name))
    return spans


def _links(
    units: list[_Unit], layer: Layer, base: str, spans: list[Marked], path: Path
) -> list[Link]:
    """A relation stands in its target's first row, and names its source's: 3-1[10_2].

    The numbers tell the source and the target from other spans there. 0 is a span with none.
    """
    names = [span.id for span in spans if isinstance(span.id, _Name) and span.id.layer == base]
    numbered, by_row = {name.number: name for name in names}, defaultdict(set)
    for name in names:
        by_row[name.row].add(name)

    def named(row: str, number: str | None) -> Hashable:
        if number and number != "0":
            return numbered.get(number, f"{row}[{number}]")
        here = by_row[row] if len(by_row[row]) == 1 else by_row[row] & {_Name(base, row, "0")}
        return next(iter(here), row)

    links, feature = [], usual_feature(layer)
    for unit in units:
        sources = _stacked(unit.cells[layer.end - 1])
        labels = (
            _stacked(unit.cells[layer.first + layer.features.index(feature)]) if feature else []
        )
        for source, label in zip(sources, chain(labels, repeat("*" if feature else layer.name))):
            if not (found := _SOURCE.fullmatch(source)):
                raise InputError(
                    f"{path}:{unit.line}: {quote(source)} is no source of a relation, such as 3-1 "
                    "or 3-1[10_2]. Export the document again."
                )
            label = "" if label == "*" else _unescaped(label)
            ends = named(found[1], found[2]), named(unit.cells[0], found[3])
            links.append(Link(*ends, tool_labels([label])))
    return links


def _narrows(part: _Unit, token: _Unit) -> bool:
    """If a sub-token has nothing that its token lacks, it is there to give those spans' edges."""
    pairs = zip(part.cells[3:], token.cells[3:])
    return all(set(_stacked(ours)) <= set(_stacked(theirs)) for ours, theirs in pairs)


def _read_layers(lines: list[tuple[int, str]]) -> list[Layer]:
    layers: list[Layer] = []
    for _, line in lines:
        if declared := _LAYER.match(line):
            name, *features = declared[2].strip().rstrip("|").split("|")
            first = layers[-1].end if layers else 3
            short = name.rpartition(".")[2]
            layers.append(Layer(declared[1], short, features, first, name.startswith(_BUILT_IN)))
    return layers


def label_columns(
    layers: list[Layer],
    all_layers: Callable[[Path, Reading], list[Layer]],
    path: Path,
    reading: Reading,
    in_folder: bool,
) -> dict[int, Layer]:
    """The columns to read. A layer with no feature has its own name as the label.

    `all_layers` lists those of all the files, since each has only the ones that it uses.
    """
    spans = [layer for layer in layers if layer.kind == "SP"]
    names = {
        f"{layer.name}.{feature}".rstrip("."): (layer, feature)
        for layer in spans
        for feature in layer.labelling() or [""]
    }
    if reading.column:
        chosen = []
        for wanted in map(str.strip, reading.column.lower().split(",")):
            found = [
                (layer, usual_feature(layer)) for layer in spans if layer.name.lower() == wanted
            ]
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
        first = reading.files[0] if reading.files else path
        usual = _usual_layers(reading.load_once(all_layers, first), reading)
        chosen = [(layer, usual_feature(layer)) for layer in spans if layer.name in usual]
        for name in usual.difference(layer.name for layer in spans):
            reading.notes.count(f"Files without the layer {quote(name)}", str(path))
        if chosen and len(names) > len(chosen):
            taken = [name for name, pair in names.items() if pair in chosen]
            reading.notes.say(
                f"The labels are taken from {listing(taken)}. --column chooses among: "
                f"{listing(names, 30)}."
            )
    return {
        layer.first + (layer.features.index(feature) if feature else 0): layer
        for layer, feature in chosen
    }


def _all_layers(first: Path, reading: Reading) -> list[Layer]:
    return [
        layer
        for path in reading.files or [first]
        if _is_webanno(path, reading)
        for layer in _read_layers(reading.lines(path))
    ]


def _usual_layers(layers: list[Layer], reading: Reading) -> set[str]:
    layers = [layer for layer in layers if layer.kind == "SP"]
    task = DEFAULT_TASK if get_task(reading.span_task).nests else reading.span_task
    if usual := {layer.name for layer in layers} & {_USUAL_LAYERS.get(task, "")}:
        return usual
    custom = [layer for layer in layers if not layer.built_in]
    if not any(layer.labelling() for layer in custom):
        return {layer.name for layer in custom}
    return {name for name, _ in Counter(layer.name for layer in custom).most_common(1)}


def _is_webanno(path: Path, reading: Reading) -> bool:
    with path.open(encoding=reading.encoding, errors="replace") as file:
        return SIGNATURE in file.read(100)


def usual_feature(layer: Layer) -> str:
    def rank(feature: str) -> tuple[int, bool]:
        usual = (*_USUAL_FEATURES, feature.lower()).index(feature.lower())
        return usual, bool(_IDENTIFIER.fullmatch(feature))

    return min(layer.labelling(), key=rank, default="")
