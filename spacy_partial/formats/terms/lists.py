"""Term lists and word lists, as an editor, a spreadsheet or an `entity_ruler` saves them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...annotation import label_set
from ...errors import InputError, listing, quote
from ...files import read_text
from ...registry import get_task
from ..base import Notes, Row, at, located
from ..sheets import WORKBOOKS, read_sheets
from .layout import (
    HEADINGS,
    cell_of,
    find_header,
    guess_columns,
    is_further_list,
    is_odd_one,
    without_titles,
)

_ADD_HEADER = 'Put a header row above the list that calls its columns "term" and "label".'


class Term(NamedTuple):
    """labels: a sorted set; empty if the list gives none. origin: its file and line.

    pattern: a token pattern for spaCy's Matcher, which `text` then only shows.
    """

    text: str
    labels: tuple[str, ...] = ()
    origin: str = ""
    pattern: tuple[dict[str, Any], ...] = ()


def read_terms(path: Path, encoding: str, notes: Notes, label: str | None = None) -> list[Term]:
    """Terms that the list gives no label get `label`."""
    if not path.is_file():
        raise InputError(f"{path} is no file. Name a term list: .txt, .csv, .tsv, .xlsx or .jsonl.")
    is_json = path.suffix.lower() in (".jsonl", ".json")
    terms = list((_ruler_terms if is_json else _sheet_terms)(path, encoding, notes))
    if not terms:
        problem = f"{path} holds no terms. Write a term a line, with its label after a tab."
        raise InputError("\n".join([problem, *notes.lines()]))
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


def _ruler_terms(path: Path, encoding: str, notes: Notes) -> Iterator[Term]:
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


def _sheet_terms(path: Path, encoding: str, notes: Notes) -> Iterator[Term]:
    for place, rows in read_sheets(path, encoding, notes, HEADINGS, is_further_list).items():
        yield from _terms_in(rows, place, path, encoding, notes)


def _terms_in(
    rows: list[Row], place: str, path: Path, encoding: str, notes: Notes
) -> Iterator[Term]:
    if header := find_header(rows):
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
        if columns := guess_columns(path, body):
            term, label = columns
        elif _is_plain(path, encoding):  # its commas are inside the terms
            titles, body, term, label = [], _lines(path, encoding), 0, None
        else:
            raise InputError(
                f"{place}: nothing tells which column holds the terms and which their labels, as "
                f"in {quote(max(body, key=lambda row: len(row.cells)).cells)}. {_ADD_HEADER}"
            )
        if label is not None and is_odd_one(body, label):
            notes.say(f"{place}:{body[0].line} is read as a term. Is it a header? {_ADD_HEADER}")
    for row in titles:
        notes.count("Title rows left out", f"{place}:{row.line}")
    labels = {cell_of(row, label) for row in body if cell_of(row, term)}
    for row in body:
        text, label_cell = cell_of(row, term), cell_of(row, label)
        if not header and not text and label_cell not in labels:  # a list without labels, appended
            text, label_cell = label_cell, ""
        if text:
            with at(f"{place}:{row.line}"):
                yield Term(text, _labels(label_cell), f"{place}:{row.line}")
        else:
            notes.count("Rows left out, since they have no term", f"{place}:{row.line}")


def _is_plain(path: Path, encoding: str) -> bool:
    is_table = path.suffix.lower() in (".csv", ".tsv", *WORKBOOKS)
    return not is_table and "\t" not in read_text(path, encoding)


def _lines(path: Path, encoding: str) -> list[Row]:
    lines = enumerate(read_text(path, encoding).split("\n"), start=1)
    return [Row(number, [line]) for number, line in lines if line.strip()]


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
