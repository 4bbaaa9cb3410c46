"""Plain text and spreadsheets of texts, as documents with no annotation."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from spacy.tokens import Doc

from ..errors import InputError, listing, quote
from ..files import read_text
from ..registry import get_task
from .base import Notes, Reading, Row, at, check_size
from .entity_cells import entity_columns, has_content, spans_of
from .exports.passes import Entry, Pass
from .sheets import WORKBOOKS, header_row, read_rows, stream_rows

TEXT_HEADINGS = ("text", "sentence", "content")  # the likeliest first
_FIRST_ROWS = 1_000  # show the header and the width


def read_lines(path: Path, reading: Reading) -> Iterator[Doc]:
    """A document a line."""
    file, name = str(path), path.name
    for number, line in reading.lines(path):
        if text := line.strip():
            yield from reading.raw(text, f"{file}:{number}", {"file": name, "line": number})


def read_whole(path: Path, reading: Reading) -> Iterator[Doc]:
    """The file as one document."""
    text = read_text(path, reading.encoding).strip()
    yield from reading.raw(text, f"{path}:1", {"file": path.name, "line": 1})


def read_table(path: Path, reading: Reading) -> Iterator[Doc | Entry]:
    """A document a row. The other columns go into each Doc's meta, unless they hold entities."""
    check_size(path, path.stat().st_size)
    header, column, rows = table_of(path, reading)
    others = [name for k, name in enumerate(header) if name and k != column]
    with at(str(path)):
        marked = entity_columns(others, reading)
    texts: dict[int, str] = {}
    if marked and not (reading.columns or (reading.task and get_task(reading.task).finds_spans)):
        reading.notes.say(f"If {listing(map(quote, marked))} holds entities, add --task ner.")
        marked = []
    elif marked:
        reading.notes.say(f"Entities are read from {listing(map(quote, marked))} (see --columns).")
        # Offsets count the spaces before a text.
        saved = read_rows(path, reading.encoding, Notes(), _names(reading), False, reading.quotes)
        texts = {line: cells[column] for line, cells in saved if cells[column:]}
    if rest := [quote(name) for name in others if name not in marked]:
        reading.notes.say(f"Columns of {path} that go into meta: {listing(rest)}.")
    n_spans, unread = 0, list[tuple[str, str, str]]()
    for number, cells in rows:
        text, where = texts.get(number, cells[column]), f"{path}:{number}"
        row = {name: cell for name, cell in zip(header, cells) if name in others and cell}
        if not marked:
            yield from reading.raw(text, where, {"file": path.name, "line": number, **row})
            continue
        with at(where):
            spans = spans_of(row, marked, text, where, reading)
            n_spans += len(spans)
            unread = unread or [(where, k, row[k]) for k in marked if has_content(row.get(k, ""))]
            meta = {name: cell for name, cell in row.items() if name not in marked}
            pass_ = Pass(where, spans, submitted=len(meta) < len(row))
            # With a row for each entity, a text is repeated.
            yield Entry(text, [pass_], {"file": path.name, "line": number, **meta}, path)
    if unread and not n_spans:
        where, name, cell = unread[0]
        raise InputError(
            f"{where}: the texts hold nothing that the column {quote(name)} lists, such as "
            f"{quote(cell)}. Write PER: Ada Lind | LOC: Oslo, or [(0, 8, 'PER')], or name another "
            "column with --columns. For the texts alone, leave out --task."
        )


def table_of(path: Path, reading: Reading) -> tuple[list[str], int, Iterator[Row]]:
    """The header, the index of the texts' column, and the rows that have a text, as they come."""
    names, notes = _names(reading), reading.notes
    rows = stream_rows(path, reading.encoding, notes, names, quotes=reading.quotes)
    first = list(islice(rows, _FIRST_ROWS))
    wanted = next((name for name in names if header_row(first, [name]) is not None), None)
    if wanted and wanted != _wanted(reading):
        notes.say(f"The texts of {path} are read from {quote(wanted)} (see --column).")
    header, column, first = _layout(first, wanted or _wanted(reading), path, reading)
    may_be_wider = not header or path.suffix.lower() in WORKBOOKS

    def with_text() -> Iterator[Row]:
        for row in chain(first, rows):
            number, cells = row
            if len(cells) > len(header) and not may_be_wider:
                raise InputError(
                    f"{path}:{number}: This row has {len(cells)} cells, and the header "
                    f"{len(header)}. Put a text that holds the separator in quotes, or give every "
                    "column a name."
                )
            if cells == header:
                notes.count("Repeated headers skipped", f"{path}:{number}")
            elif column >= len(cells) or not cells[column]:
                notes.count("Rows left out, since they have no text", f"{path}:{number}")
            else:
                yield row

    return header, column, with_text()


def _wanted(reading: Reading) -> str:
    return (reading.column or "text").strip().lower()


def _names(reading: Reading) -> Sequence[str]:
    return _as_name(_wanted(reading)) if reading.column else TEXT_HEADINGS


def _as_name(column: str) -> list[str]:
    """A small number is a column's position, even if a cell holds it."""
    return [] if column.isdecimal() and len(column) < 3 else [column]


def _layout(
    rows: list[Row], wanted: str, path: Path, reading: Reading
) -> tuple[list[str], int, list[Row]]:
    """The header, the index of the texts' column, and the rows below the header."""
    if (k := header_row(rows, _as_name(wanted))) is not None:
        names = [cell.lower() for cell in rows[k].cells]
        if names.count(wanted) > 1:
            raise InputError(
                f"{path}:{rows[k].line}: two columns are named {quote(wanted)}. Rename one."
            )
        reading.notes.count("Rows skipped above the header", f"{path}:{rows[0].line}", k)
        return rows[k].cells, names.index(wanted), rows[k + 1 :]
    widest = max((row.cells for row in rows), key=len, default=[""])
    number = wanted if reading.column else "1" * (len(widest) == 1)
    if number.isdecimal() and len(number) < 6 and 1 <= int(number) <= len(widest):
        reading.notes.say(
            f"Every row of {path} is read as a text. If one is a header, give its name as --column."
        )
        return [], int(number) - 1, rows
    raise InputError(
        f"{path} has no column {quote(reading.column or wanted)}. Give --column the name of the "
        f"texts' column ({listing(quote(cell, 30) for cell in widest)}), or its number if there "
        "is no header."
    )
