"""Label Studio's CSV and TSV: the records of JSON-MIN as rows, with JSON in the cells."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError, quote
from ..base import Notes, Reading
from ..datasets.pairs import literal
from ..sheets import WORKBOOKS, header_row, read_rows

SUFFIXES = (".csv", ".tsv", *WORKBOOKS)

_HEADINGS = ("annotation_id", "annotator", "lead_time")


def looks_like(path: Path, encoding: str) -> bool:
    try:
        with path.open(encoding=encoding, errors="replace") as file:
            if (
                path.suffix.lower() not in WORKBOOKS
                and _HEADINGS[0] not in file.read(10_000).lower()
            ):
                return False
        rows = read_rows(path, encoding, Notes(), _HEADINGS)
    except (InputError, LookupError, UnicodeError):  # a reader will say what is wrong
        return False
    k = header_row(rows, _HEADINGS)
    return k is not None and set(_HEADINGS[:2]) <= {cell.lower() for cell in rows[k].cells}


def records(path: Path, reading: Reading) -> Iterator[tuple[str, dict[str, Any]]]:
    # Offsets count the spaces at the start of a text.
    rows = read_rows(path, reading.encoding, reading.notes, _HEADINGS, strip=False)
    if (k := header_row(rows, _HEADINGS)) is None:
        raise InputError(
            f"{path} has no column annotation_id, so it is not Label Studio's CSV. Export the "
            "project again, or check the --format."
        )
    header = [cell.strip() for cell in rows[k].cells]
    names = [name.lower() if name.lower() in (*_HEADINGS, "id") else name for name in header]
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
            yield where, {n: _value(c, n, where) for n, c in zip(names, cells) if n and c.strip()}


def _value(cell: str, name: str, where: str) -> Any:
    """Old versions print regions as Python does."""
    bare = cell.strip()
    if name in (*_HEADINGS, "id"):
        return bare.removesuffix(".0")
    if not bare.startswith(("[{", "[ {", '["', '{"')):
        return cell
    try:
        return json.loads(bare)
    except (ValueError, RecursionError):
        pass
    try:
        return literal(bare)
    except InputError:
        if "start" not in bare:
            return cell
    raise InputError(
        f"{where}: the cell under {quote(name)} is not whole JSON: {quote(cell)}. A spreadsheet "
        "may have cut or changed it. Export the project again, as JSON."
    )
