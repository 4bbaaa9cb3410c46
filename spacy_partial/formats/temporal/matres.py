"""Tables of event pairs, as MATRES and TimeBank-Dense have them. The text is in TimeML files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import Doc

from ...annotation import label_set
from ...errors import InputError, listing, quote
from ...files import files_in
from ..base import Reading, located
from ..sheets import csv_cells
from .timeml import Document, Offsets, Relations, read_document

_POINT_LABELS = {label: label for label in ("BEFORE", "AFTER", "EQUAL", "VAGUE")}
_LETTERS = {
    "B": "BEFORE",
    "A": "AFTER",
    "I": "INCLUDES",
    "II": "IS_INCLUDED",
    "S": "SIMULTANEOUS",
    "V": "VAGUE",
}
_INTERVAL_LABELS = _LETTERS | {label: label for label in _LETTERS.values()}
_UNKNOWN = ("_", "?", "-", "")
_LABEL_HEADINGS = {"label", "labels", "relation", "rel", "reltype"}
_INSTANCE = re.compile(r"(?:ei)?0*([0-9]+)(?:\.0)?")  # data frames may write 5 as 5.0
_EVENT_OR_TIME = re.compile(r"(?:e|t|tmx)[0-9]+")


class _Row(NamedTuple):
    """verbs: None in TimeBank-Dense, whose ids name events or times, and not instances."""

    line: int
    document: str
    verbs: list[str] | None
    ids: list[str]
    labels: tuple[str, ...]


def read(path: Path, reading: Reading) -> Iterator[Doc]:
    folder = reading.text_for(path, "the folder of its TimeML (.tml) files")
    files = reading.load_once(_index, folder)
    by_document: dict[str, list[_Row]] = defaultdict(list)
    for row in _rows(path, reading):
        by_document[row.document.lower().removesuffix(".tml")].append(row)
    if not by_document:
        raise InputError(f"{path} holds no relations. Give a row for each pair of events.")
    for name, rows in by_document.items():
        with located(path, rows[0].line):
            file = _only_file(files.get(name, []), rows[0].document, folder)
        yield _doc(read_document(file, reading), rows, path, reading)


def _index(folder: Path, reading: Reading) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for file in files_in(folder, ".tml"):
        files[file.stem.lower()].append(file)
    return files


def _only_file(files: list[Path], name: str, folder: Path) -> Path:
    if not files:
        raise InputError(
            f"The document {quote(name)} has no .tml file of that name under {folder}. Give "
            "--text a folder that holds every document; its subfolders are searched too."
        )
    if len({file.read_bytes() for file in files}) > 1:
        raise InputError(
            f"The document {quote(name)} could be any of {listing(map(str, files))}. Give --text "
            "a folder that holds only one of them."
        )
    return files[0]


def _cells(line: str) -> list[str]:
    separator = "\t" if "\t" in line.strip() else max(",;", key=line.count)
    if separator != "\t" and line.count(separator) < 3:
        return line.split()
    return [cell.strip() for cell in csv_cells(line, separator)]


def _rows(path: Path, reading: Reading) -> Iterator[_Row]:
    table = [(number, line, _cells(line)) for number, line in reading.lines(path)]
    table = [row for row in table if any(row[2]) and not row[2][0].startswith("#")]
    for at, (number, _, cells) in enumerate(table):
        if _ids(cells):
            break
        filled = list(filter(None, cells))
        if len(filled) > 3 and filled[-1].lower() in _LABEL_HEADINGS:
            reading.notes.count("Headers skipped, with the lines above them", f"{path}:{number}")
            table = table[at + 1 :]
            break
    for number, line, cells in table:
        with located(path, number):
            ids = _ids(cells)
            if not ids:
                raise InputError(
                    f"{quote(line)} is no relation. Give the columns document, verb, verb, eiid "
                    "number, eiid number and label, or document, eid, eid and label, separated "
                    "by tabs. Write _ for an unknown label, and begin a comment with #."
                )
            verbs = cells[1:3] if ids[0].startswith("ei") else None
            label = cells[5 if verbs else 3]
            if not label:
                reading.notes.count("Empty labels, read as unknown", f"{path}:{number}")
            labels = _labels(label, _POINT_LABELS if verbs else _INTERVAL_LABELS)
        yield _Row(number, cells[0], verbs, ids, labels)


def _ids(cells: list[str]) -> list[str]:
    """The two ids as TimeML spells them, or none if the row fits neither layout."""
    cells = [cell.lower() for cell in cells]
    if len(cells) >= 4 and not any(cells[4:]) and all(map(_EVENT_OR_TIME.fullmatch, cells[1:3])):
        return cells[1:3]
    numbers = [match[1] for cell in cells[3:5] if (match := _INSTANCE.fullmatch(cell))]
    fits = len(cells) >= 6 and not any(cells[6:]) and len(numbers) == 2
    return [f"ei{number}" for number in numbers] if fits else []


def _labels(cell: str, known: dict[str, str]) -> tuple[str, ...]:
    names = () if cell in _UNKNOWN else label_set(cell.upper())
    if not set(names) <= set(known):
        raise InputError(
            f"The label {quote(cell)} is unknown. Choose from: {', '.join(known)}; or write a set "
            "such as BEFORE|VAGUE, or _ if it is not known."
        )
    return label_set([known[name] for name in names])


def _doc(document: Document, rows: list[_Row], path: Path, reading: Reading) -> Doc:
    events: list[Offsets] = []
    relations = Relations(document, reading)
    for row in rows:
        where = f"{path}:{row.line}"
        eids = [document.instances.get(name, "") for name in row.ids] if row.verbs else row.ids
        source, target = pair = [document.events.get(eid) for eid in eids]
        with located(path, row.line):
            _check_verbs(row, pair, document)
        events += filter(None, pair)
        if source and target:
            relations.add(source, target, row.labels, where)
        elif row.verbs:
            relations.report_missing(row.ids[1 if source else 0], where)
        elif any(name.startswith("t") for name in row.ids):
            reading.notes.count("Links to times, left out", where)
        else:
            reading.notes.count("Links to an event that the TimeML text lacks, skipped", where)
    return relations.doc(events, path, rows[0].line)


def _check_verbs(row: _Row, pair: list[Offsets | None], document: Document) -> None:
    """Releases of one corpus number their events differently, and only the verbs show it."""
    for verb, name, event in zip(row.verbs or (), row.ids, pair):
        if event and verb not in _UNKNOWN:
            found = document.text[event[0] : event[1]]
            if found.lower().split() != verb.lower().split():
                raise InputError(
                    f"The event {name} is {quote(verb)} here, and {quote(found)} in "
                    f"{document.path}. Correct the row, or give --text the release that it was "
                    "made from (for MATRES, that of TempEval-3)."
                )
