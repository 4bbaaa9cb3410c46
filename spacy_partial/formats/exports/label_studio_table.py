"""Label Studio's CSV and TSV: the records of JSON-MIN as rows, with JSON in the cells."""

import json
import re
from pathlib import Path
from typing import Any

from ...errors import InputError, quote
from ..base import Notes, Reading
from ..datasets.pairs import literal
from ..json_records import QUESTION
from ..sheets import WORKBOOKS, header_row, read_rows

SUFFIXES = (".csv", ".tsv", *WORKBOOKS)

_HEADINGS = ("annotation_id", "annotator", "lead_time", "id")
_HEADER = ("annotator",)  # every version has this column
_OBJECTS = ('{"choices"', "{'choices'")
_REGION = re.compile(r"""\[\s*\{.*["']start["']""")


def looks_like(path: Path, encoding: str) -> bool:
    try:
        with path.open(encoding=encoding, errors="replace") as file:
            if path.suffix.lower() not in WORKBOOKS and _HEADINGS[0] not in _heading(
                file.read(10_000)
            ):
                return False
        rows = read_rows(path, encoding, Notes(), _HEADER)
    except (InputError, LookupError, UnicodeError):  # a reader will say what is wrong
        return False
    k = header_row(rows, _HEADER)
    return k is not None and set(_HEADINGS[:2]) <= set(map(_heading, rows[k].cells))


def records(path: Path, reading: Reading) -> list[tuple[str, dict[str, Any]]]:
    # Offsets count the spaces at the start of a text.
    rows = read_rows(path, reading.encoding, reading.notes, _HEADER, strip=False)
    if (k := header_row(rows, _HEADER)) is None:
        raise InputError(
            f"{path} has no column annotator, so it is not Label Studio's CSV. Export the "
            "project again, or check the --format."
        )
    header = [cell.strip() for cell in rows[k].cells]
    names = [_heading(name) if _heading(name) in _HEADINGS else name for name in header]
    found = []
    for line, cells in rows[k + 1 :]:
        where = f"{path}:{line}"
        if len(cells) > len(names):
            raise InputError(
                f"{where}: this row has {len(cells)} cells, and the header {len(names)}. Put a "
                "cell that holds the separator in quotes, or export the project as JSON."
            )
        if [cell.strip() for cell in cells] == header:
            reading.notes.count("Repeated headers skipped", where)
        else:
            filled = ((name, cell) for name, cell in zip(names, cells) if name and cell.strip())
            found.append((where, {name: _value(cell, name, where) for name, cell in filled}))
    with_spans = {name for _, row in found for name, value in row.items() if _has_spans(value)}
    for where, row in found:
        for name in with_spans:
            if isinstance(value := row.get(name), str) and value.strip() != "[]":
                raise _damaged(value, name, where)
    return found


def _heading(cell: str) -> str:
    return cell.lower().replace(" ", "_")


def _has_spans(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(v, dict) and "labels" in v for v in value)


def _value(cell: str, name: str, where: str) -> Any:
    """Old versions print regions as Python does."""
    bare = cell.strip()
    if name in _HEADINGS:
        return bare.removesuffix(".0")
    if (
        not (bare.startswith("[") and "{" in bare)
        and not bare.startswith(_OBJECTS)
        and name != QUESTION
    ):
        return cell
    try:
        return json.loads(bare)
    except (ValueError, RecursionError):
        pass
    try:
        return literal(bare)
    except InputError:
        if not _REGION.match(bare):
            return cell
    raise _damaged(cell, name, where)


def _damaged(cell: str, name: str, where: str) -> InputError:
    return InputError(
        f"{where}: the cell under {quote(name)} is not whole JSON: {quote(cell)}. A spreadsheet "
        "may have cut or changed it. Export the project again, as JSON."
    )
