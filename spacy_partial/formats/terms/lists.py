"""Term lists and word lists, as an editor, a spreadsheet or an `entity_ruler` saves them."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...annotation import label_set
from ...errors import InputError, listing, quote
from ...files import read_text
from ...registry import get_task
from ...structures.sequence.span_tags import MAX_LABELS
from ..base import Notes, Row, at, located
from ..sheets import HEADER_WITHIN, WORKBOOKS, read_sheets

_TABLES = (".csv", ".tsv", *WORKBOOKS)
_ADD_HEADER = 'Put a header row above the list that calls its columns "term" and "label".'
# What a header may call the columns, the surest first.
_TERM_NAMES = ("term", "pattern", "phrase", "keyword", "text", "word", "name", "mention", "entity")
_LABEL_NAMES = ("label", "type", "category", "class", "tag", "kind")
_EXPRESSION = "re:"  # before a term that is a regular expression
_TITLE_ROWS = 4  # at most, above a list whose header is missing or has one cell
_NUMBER = re.compile(r"[-+]?\d[\d.,]*%?")
_CAPITALS = re.compile(r"[A-Z][A-Z0-9_|-]+")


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


def read_terms(path: Path, encoding: str, notes: Notes, label: str | None = None) -> list[Term]:
    """Terms that the list gives no label get `label`."""
    if not path.is_file():
        raise InputError(f"{path} is no file. Name a term list: .txt, .csv, .tsv, .xlsx or .jsonl.")
    is_json = path.suffix.lower() in (".jsonl", ".json")
    terms = list((_ruler_terms if is_json else _sheet_terms)(path, encoding, notes))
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


def _sheet_terms(path: Path, encoding: str, notes: Notes) -> Iterator[Term]:
    headings = _TERM_NAMES + _LABEL_NAMES
    for place, rows in read_sheets(path, encoding, notes, headings, _is_further_list).items():
        yield from _terms_in(rows, place, path, encoding, notes)


def _terms_in(
    rows: list[Row], place: str, path: Path, encoding: str, notes: Notes
) -> Iterator[Term]:
    if header := _find_header(rows):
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
        titles, body = _without_titles(rows)
        # The commas of an expression, as in \d{1,3}, divide no columns.
        is_plain = path.suffix.lower() not in _TABLES and "\t" not in read_text(path, encoding)
        has_expressions = any(row.cells[0].startswith(_EXPRESSION) for row in rows if row.cells)
        if not (is_plain and has_expressions) and (columns := _guess_columns(path, body)):
            term, label = columns
        elif is_plain:  # its commas are inside the terms
            text = read_text(path, encoding)
            body = [Row(n, [line]) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
            titles, term, label = [], 0, None
        else:
            raise InputError(
                f"{place}: nothing tells which column holds the terms and which their labels, as "
                f"in {quote(max(body, key=lambda row: len(row.cells)).cells)}. {_ADD_HEADER}"
            )
        if label is not None and _is_odd_one(body, label):
            notes.say(f"{place}:{body[0].line} is read as a term. Is it a header? {_ADD_HEADER}")
    for row in titles:
        notes.count("Title rows left out", f"{place}:{row.line}")
    labels = {_cell_of(row, label) for row in body if _cell_of(row, term)}
    for row in body:
        text, label_cell = _cell_of(row, term), _cell_of(row, label)
        if not header and not text and label_cell not in labels:  # a list without labels, appended
            text, label_cell = label_cell, ""
        if text:
            with at(f"{place}:{row.line}"):
                yield Term(text, _labels(label_cell), f"{place}:{row.line}")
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


def _cell_of(row: Row, column: int | None) -> str:
    cell = row.cells[column] if column is not None and column < len(row.cells) else ""
    return " ".join(cell.replace("\ufeff", "").split())


def _find_header(rows: Sequence[Row]) -> tuple[int, int, int | None] | None:
    """The index of the first row after the header, the terms' column and the labels'."""
    for k, row in enumerate(rows[:HEADER_WITHIN]):
        filled = [column for column, cell in enumerate(row.cells) if cell]
        label = _named(row, filled, _LABEL_NAMES)
        term = _named(row, [column for column in filled if column != label], _TERM_NAMES)
        if label is None:  # beside a column of texts, this one has their labels
            label = _named(row, [column for column in filled if column != term], ["entity"])
        if term is not None and label is not None:
            return k + 1, term, label
        # One such name is weak evidence, since a term may be "name" or "class".
        if k > _TITLE_ROWS or any(_width(above) > 1 for above in rows[:k]):
            continue
        if len(filled) == 2 and (term is not None or label is not None):
            other = next(column for column in filled if column not in (term, label))
            if any(_cell_of(below, other) == row.cells[other] for below in rows[k + 1 :]):
                return None  # that is a label
            if term is None:
                return k + 1, other, label
            has_labels = _guess_columns(Path(), rows[k + 1 :]) == (term, other)
            return k + 1, term, other if has_labels else None
        if (
            term is not None
            and row.cells[term].lower().removesuffix("s") in _TERM_NAMES
            and (len(filled) > 1 or all(_width(below) == 1 for below in rows[k:]))
        ):
            return k + 1, term, None
    return None


def _is_further_list(best: Sequence[Row], rows: Sequence[Row]) -> bool:
    """Whether a sheet has the best one's header, or one of its own with terms and labels."""
    if not (first := _find_header(best)) or not (head := _find_header(rows)):
        return False
    names = [[cell.lower() for cell in r[h[0] - 1].cells] for r, h in ((best, first), (rows, head))]
    return head[2] is not None or names[0] == names[1]


def _named(row: Row, columns: Sequence[int], names: Sequence[str]) -> int | None:
    """The column with one of these names: `term`, `Terms`, or else `search_term`."""
    cells = {row.cells[k].lower().removesuffix("s"): k for k in reversed(columns)}
    ends = {re.split(r"[ _]", cell)[-1]: k for cell, k in cells.items() if cell.count(" ") < 2}
    names = [name.removesuffix("s") for name in names]
    return next((found[name] for found in (cells, ends) for name in names if name in found), None)


def _width(row: Row) -> int:
    return sum(map(bool, row.cells))


def _without_titles(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """A few rows of one cell are titles, if the rest have more or an empty row comes between."""
    first = next((k for k, row in enumerate(rows) if _width(row) > 1), 0)
    apart = first and rows[first].line > rows[first - 1].line + 1
    if first <= _TITLE_ROWS and (apart or all(_width(row) > 1 for row in rows[first:])):
        return rows[:first], rows[first:]
    return [], rows


def _guess_columns(path: Path, rows: Sequence[Row]) -> tuple[int, int | None] | None:
    """Without a header: labels repeat, are in capitals, or have no spaces. Numbers are counts."""
    wide = [row for row in rows if _width(row) > 1] or rows
    values = {
        k: cells
        for k in range(max((len(row.cells) for row in wide), default=0))
        if (cells := {_cell_of(row, k) for row in wide} - {""})
    }
    worded = [k for k, cells in values.items() if not all(map(_NUMBER.fullmatch, cells))]
    if len(values) < 2 or (len(worded) == 1 and path.suffix.lower() != ".txt"):
        return (worded or list(values) or [0])[0], None
    if len(worded) != 2:
        return None
    few, many = sorted(worded, key=lambda k: len(values[k]))
    capitals = [k for k in worded if all(map(_CAPITALS.fullmatch, values[k]))]
    repeats = len(wide) > 2 and len(values[few]) * 2 <= len(values[many])
    if len(capitals) == 1 and not repeats:
        few, many = capitals[0], sum(worded) - capitals[0]
    elif len(values[few]) == len(values[many]):
        phrases = [k for k in worded if any(" " in cell for cell in values[k])]
        if len(phrases) != 1 or path.suffix.lower() == ".txt":
            return None
        few, many = sum(worded) - phrases[0], phrases[0]
    return (many, few) if len(values[few]) <= min(MAX_LABELS, 10 + len(wide) // 3) else None


def _is_odd_one(rows: Sequence[Row], label: int) -> bool:
    """Whether the first row's label is the only one that does not come again."""
    rest = [_cell_of(row, label) for row in rows[1:]]
    return len(rest) >= 2 * len(set(rest)) > 0 and _cell_of(rows[0], label) not in ("", *rest)
