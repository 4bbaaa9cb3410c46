"""Term lists and word lists, as an editor, a spreadsheet or an `entity_ruler` saves them."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...annotation import label_set
from ...errors import InputError, listing, quote
from ...files import read_text
from ...registry import get_task
from ..base import Notes, Row, at, located
from ..sheets import WORKBOOKS, read_sheets, stray_quote
from .layout import (
    ADD_HEADER,
    FIRST_ROWS,
    HEADINGS,
    PER_LABEL,
    cell_of,
    find_header,
    guess_columns,
    is_further_list,
    is_odd_one,
    refuse_doubtful_header,
    refuse_doubtful_labels,
    width,
    without_titles,
)

_TABLES = (".csv", ".tsv", *WORKBOOKS)
_EXPRESSION = "re:"  # before a term that is a regular expression


class Term(NamedTuple):
    """labels: a sorted set; empty if the list gives none. origin: its file and line.

    pattern: a token pattern for spaCy's Matcher, which `text` then only shows.
    expression: likewise, a regular expression over the text.
    """

    text: str
    labels: tuple[str, ...] = ()
    origin: str = ""
    pattern: tuple[dict[str, Any], ...] = ()
    expression: str = ""


class Layout(NamedTuple):
    """What the user said about a list that could be read in two ways. None leaves it open."""

    first_row: str | None = None
    quotes: bool | None = None


_OPEN = Layout()


def read_terms(
    path: Path, encoding: str, notes: Notes, label: str | None = None, layout: Layout = _OPEN
) -> list[Term]:
    """Terms that the list gives no label get `label`."""
    if not path.is_file():
        raise InputError(f"{path} is no file. Name a term list: .txt, .csv, .tsv, .xlsx or .jsonl.")
    is_json = path.suffix.lower() in (".jsonl", ".json")
    if layout.first_row not in (None, *FIRST_ROWS):
        raise InputError(
            f"--first-row is {quote(layout.first_row)}. Choose from: {listing(FIRST_ROWS)}."
        )
    terms = list(
        _ruler_terms(path, encoding) if is_json else _sheet_terms(path, encoding, notes, layout)
    )
    if not terms:
        problem = f"{path} holds no terms. Write a term a line, with its label after a tab."
        raise InputError("\n".join([problem, *notes.lines()]))
    terms = [
        term._replace(expression=term.text[len(_EXPRESSION) :])
        if term.text.startswith(_EXPRESSION)
        else term
        for term in terms
    ]
    if given := _labels(label or ""):
        if all(term.labels for term in terms):
            notes.say(f"--label has no effect: every term of {path} has a label of its own.")
        terms = [term._replace(labels=term.labels or given) for term in terms]
    return terms


def read_list(path: Path, encoding: str, notes: Notes, task: str) -> list[Term]:
    """Terms, or for segmentation plain words."""
    if get_task(task).retokenizes:
        return list(map(Term, sorted(_read_words(path, encoding, notes))))
    return read_terms(path, encoding, notes)


def _labels(cell: str) -> tuple[str, ...]:
    labels = () if cell.strip() in ("_", "-", "?") else label_set(cell.strip())
    if blank := {"O", "_", "?"}.intersection(labels):
        raise InputError(f"{quote(min(blank))} is no label for a term. Correct it, or give none.")
    return labels


def _ruler_terms(path: Path, encoding: str) -> Iterator[Term]:
    """JSON Lines, or one array. The patterns of an array are numbered in place of lines."""
    text = read_text(path, encoding)
    array = _json(text) if text.lstrip().startswith("[") else None
    lines = list(map(json.dumps, array)) if array else text.split("\n")
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        with located(path, number):
            record = _json(line.lstrip("\ufeff"))
            record = record if isinstance(record, dict) else {}
            pattern, label = record.get("pattern") or None, record.get("label") or ""
            if pattern is None and isinstance(record.get("regex"), str):
                pattern = _EXPRESSION + record["regex"]
            is_list = isinstance(pattern, list) and all(isinstance(t, dict) for t in pattern)
            if not isinstance(label, str) or not (is_list or isinstance(pattern, str)):
                raise InputError(
                    f"{quote(line)} is no entity_ruler pattern. Write one a line, as "
                    '{"label": "DRUG", "pattern": "aspirin"}. TERMS comes before CORPUS.'
                )
            tokens = tuple(record["pattern"]) if is_list else ()
            shown = json.dumps(pattern, ensure_ascii=False) if is_list else str(pattern)
            yield Term(shown, _labels(label), f"{path}:{number}", tokens)


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _sheet_terms(path: Path, encoding: str, notes: Notes, layout: Layout) -> Iterator[Term]:
    sheets = read_sheets(path, encoding, notes, HEADINGS, is_further_list, layout.quotes)
    for place, rows in sheets.items():
        if layout.quotes is None and path.suffix.lower() not in WORKBOOKS:
            _refuse_merged_rows(rows, place)
        if layout.first_row == "labels":
            yield from _terms_under_labels(rows, place, notes)
        else:
            yield from _terms_in(rows, place, path, encoding, notes, layout.first_row)


def _refuse_merged_rows(rows: list[Row], place: str) -> None:
    """A term may be wrapped once. Between two stray quotation marks lie whole rows."""
    header = find_header(rows)
    for line, cells in rows:
        for cell in cells[header[1] : header[1] + 1] if header else cells:
            if "\n" in cell and re.search(r"[\t,;].*\n|\n.*\n", cell):
                raise stray_quote(f"{place}:{line}", cell)


def _terms_under_labels(rows: list[Row], place: str, notes: Notes) -> Iterator[Term]:
    first = next((k for k, row in enumerate(rows) if width(row) > 1), 0)
    for row in rows[:first]:
        notes.count("Title rows left out", f"{place}:{row.line}")
    for row in rows[first + 1 :]:
        for column in (k for k, cell in enumerate(row.cells) if cell):
            with at(where := f"{place}:{row.line}"):
                if not (label := cell_of(rows[first], column)):
                    raise InputError(f"{quote(row.cells[column])} has no label above it. Add one.")
                yield Term(cell_of(row, column), _labels(label), where)


def _terms_in(
    rows: list[Row], place: str, path: Path, encoding: str, notes: Notes, first_row: str | None
) -> Iterator[Term]:
    header = None if first_row == "term" else find_header(rows)
    if header and not first_row:
        refuse_doubtful_header(rows, header, place)
    if header:
        first, term, label = header
        names = [n for k, n in enumerate(rows[first - 1].cells) if n and k not in (term, label)]
        if names:
            notes.say(f"Columns of {place} that are not read: {listing(names)}.")
        titles = rows[: first - 1]
        body = [row for row in rows[first:] if row.cells != rows[first - 1].cells]
        wide = next((row for row in body if len(row.cells) > len(rows[first - 1].cells)), None)
        if wide and path.suffix.lower() not in WORKBOOKS:
            raise InputError(
                f"{place}:{wide.line}: {quote(wide.cells)} has more cells than the header. Put "
                "a term that holds the separator in quotes."
            )
    else:
        titles, body = without_titles(rows)
        if first_row == "header":
            titles, body = [*titles, *body[:1]], body[1:]
        # The commas of an expression, as in \d{1,3}, divide no columns.
        is_plain = path.suffix.lower() not in _TABLES and "\t" not in read_text(path, encoding)
        has_expressions = any(row.cells[0].startswith(_EXPRESSION) for row in rows if row.cells)
        if not (is_plain and has_expressions) and (columns := guess_columns(path, body)):
            term, label = columns
            if label is not None and not first_row:
                refuse_doubtful_labels(body, term, label, place)
        elif is_plain:  # its commas are inside the terms
            text = read_text(path, encoding)
            body = [Row(n, [line]) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
            titles, term, label = body[: first_row == "header"], 0, None
            body = body[len(titles) :]
        else:
            raise InputError(
                f"{place}: nothing tells which column holds the terms and which their labels, as "
                f"in {quote(max(body, key=lambda row: len(row.cells)).cells)}. {ADD_HEADER} "
                f"{PER_LABEL}"
            )
        if label is not None and not first_row and is_odd_one(body, label):
            notes.say(f"{place}:{body[0].line} is read as a term. Is it a header? {ADD_HEADER}")
    for row in titles:
        notes.count("Title rows left out", f"{place}:{row.line}")
    labels = {cell_of(row, label) for row in body if cell_of(row, term)}
    parsed: dict[str, tuple[str, ...]] = {}
    for row in body:
        text, label_cell = cell_of(row, term), cell_of(row, label)
        if not header and not text and label_cell not in labels:  # a list without labels, appended
            text, label_cell = label_cell, ""
        if text:
            if label_cell not in parsed:
                with at(f"{place}:{row.line}"):
                    parsed[label_cell] = _labels(label_cell)
            yield Term(text, parsed[label_cell], f"{place}:{row.line}")
        else:
            notes.count("Rows left out, since they have no term", f"{place}:{row.line}")


def _read_words(path: Path, encoding: str, notes: Notes) -> set[str]:
    """Whatever follows a tab, such as a reading or a count, is not read."""
    if not path.is_file():
        raise InputError(f"{path} is no file. Give --terms a text file with a word a line.")
    words = set()
    for number, line in enumerate(read_text(path, encoding).split("\n"), start=1):
        # Lists that were joined end to end have byte order marks inside.
        parts = line.replace("\ufeff", "").strip().partition("\t")[0].split()
        if len(parts) > 1:
            notes.count("Entries left out, since a space always ends a word", f"{path}:{number}")
        else:
            words.update(parts)
    if not words:
        problem = f"{path} holds no words. Write a word a line, with no space inside."
        raise InputError("\n".join([problem, *notes.lines()]))
    return words
