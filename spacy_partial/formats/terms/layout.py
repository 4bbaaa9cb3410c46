"""Which row of a term list is its header, and which columns have the terms and their labels."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError, quote
from ...structures.sequence.span_tags import MAX_LABELS
from ..base import Row
from ..sheets import HEADER_WITHIN

FIRST_ROWS = ("header", "term", "labels")
PER_LABEL = "If the list has a column for each label, give `match` --first-row labels."
ADD_HEADER = 'Put a header row above the list that calls its columns "term" and "label".'
# What a header may call the columns, the surest first.
_TERM_NAMES = ("term", "pattern", "phrase", "keyword", "text", "word", "name", "mention", "entity")
_LABEL_NAMES = ("label", "type", "category", "class", "tag", "kind")
_TITLE_ROWS = 4  # at most, above a list whose header is missing or has one cell
_NUMBER = re.compile(r"[-+]?\d[\d.,]*%?")
_CAPITALS = re.compile(r"[A-Z][A-Z0-9_|-]+")
HEADINGS = _TERM_NAMES + _LABEL_NAMES
_GENERAL = re.compile(r"(entity|ner|ne|ent|span|term|semantic|concept)[ _].*", re.IGNORECASE)
_SETTLE = "Give `match` --first-row header or --first-row term."
_ROWS_COMPARED = 1_000


def cell_of(row: Row, column: int | None) -> str:
    cell = row.cells[column] if column is not None and column < len(row.cells) else ""
    return " ".join(cell.replace("\ufeff", "").split())


def find_header(rows: Sequence[Row]) -> tuple[int, int, int | None] | None:
    """The index of the first row after the header, the terms' column and the labels'."""
    for k, row in enumerate(rows[:HEADER_WITHIN]):
        filled = [column for column, cell in enumerate(row.cells) if cell]
        label = _named(row, filled, _LABEL_NAMES)
        term = _named(row, [column for column in filled if column != label], _TERM_NAMES)
        if label is None:  # beside a column of texts, this one has their labels
            label = _named(row, [column for column in filled if column != term], ["entity"])
        if (term, label) != (None, None) and _has_labels(row, rows):
            return None
        if term is not None and label is not None:
            return k + 1, term, label
        # One such name is weak evidence, since a term may be "name" or "class".
        if k > _TITLE_ROWS or any(width(above) > 1 for above in rows[:k]):
            continue
        if len(filled) == 2 and (term is not None or label is not None):
            other = next(column for column in filled if column not in (term, label))
            if any(cell_of(below, other) == row.cells[other] for below in rows[k + 1 :]):
                return None  # that is a label
            if term is None:
                return k + 1, other, label
            has_labels = guess_columns(Path(), rows[k + 1 :]) == (term, other)
            return k + 1, term, other if has_labels else None
        if (
            term is not None
            and row.cells[term].lower().removesuffix("s") in _TERM_NAMES
            and (len(filled) > 1 or all(width(below) == 1 for below in rows[k:]))
        ):
            return k + 1, term, None
    return None


def is_further_list(best: Sequence[Row], rows: Sequence[Row]) -> bool:
    """Whether a sheet has the best one's header, or one of its own with terms and labels."""
    if not (first := find_header(best)) or not (head := find_header(rows)):
        return False
    names = [[cell.lower() for cell in r[h[0] - 1].cells] for r, h in ((best, first), (rows, head))]
    return head[2] is not None or names[0] == names[1]


def _named(row: Row, columns: Sequence[int], names: Sequence[str]) -> int | None:
    """The column with one of these names: `term`, `Terms`, or else `search_term`."""
    cells = {row.cells[k].lower().removesuffix("s"): k for k in reversed(columns)}
    ends = {re.split(r"[ _]", cell)[-1]: k for cell, k in cells.items() if cell.count(" ") < 2}
    names = [name.removesuffix("s") for name in names]
    return next((found[name] for found in (cells, ends) for name in names if name in found), None)


def width(row: Row) -> int:
    return sum(map(bool, row.cells))


def without_titles(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """A few rows of one cell are titles, if the rest have more or an empty row comes between."""
    first = next((k for k, row in enumerate(rows) if width(row) > 1), 0)
    apart = first and rows[first].line > rows[first - 1].line + 1
    if first <= _TITLE_ROWS and (apart or all(width(row) > 1 for row in rows[first:])):
        return rows[:first], rows[first:]
    return [], rows


def guess_columns(path: Path, rows: Sequence[Row]) -> tuple[int, int | None] | None:
    """Without a header: labels repeat, are in capitals, or have no spaces. Numbers are counts."""
    wide = [row for row in rows if width(row) > 1] or rows
    values = {
        k: cells
        for k in range(max((len(row.cells) for row in wide), default=0))
        if (cells := {cell_of(row, k) for row in wide} - {""})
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


def is_odd_one(rows: Sequence[Row], label: int) -> bool:
    """Whether the first row's label is the only one that does not come again."""
    rest = [cell_of(row, label) for row in rows[1:]]
    return len(rest) >= 2 * len(set(rest)) > 0 and cell_of(rows[0], label) not in ("", *rest)


def _has_labels(row: Row, rows: Sequence[Row]) -> bool:
    """Whether a cell such as CELL_TYPE, which only ends like a heading, is one of the labels."""
    others = [other for other in rows[:_ROWS_COMPARED] if other.cells != row.cells]
    for k, cell in enumerate(row.cells):
        if _is_exact(cell) or _named(row, [k], HEADINGS) is None:
            continue
        column = {cell_of(other, k) for other in others if width(other) > 1} - {""}
        in_capitals = column and all(map(_CAPITALS.fullmatch, [cell, *column]))
        rest = [each for each in row.cells if each != cell and each]
        if cell in column or (
            in_capitals and not any(each.isupper() or _is_exact(each) for each in rest)
        ):
            return True
    return False


def _is_exact(cell: str) -> bool:
    return cell.lower().removesuffix("s") in (name.removesuffix("s") for name in HEADINGS)


def refuse_doubtful_header(
    rows: Sequence[Row], header: tuple[int, int, int | None], place: str
) -> None:
    """In `T cell,cell_type`, only the end of one cell speaks for a header."""
    row, below = rows[header[0] - 1], rows[header[0] : header[0] + _ROWS_COMPARED]
    named = [k for k in range(len(row.cells)) if _named(row, [k], HEADINGS) is not None]
    if len(named) != 1 or _is_exact(cell := row.cells[named[0]]) or _GENERAL.fullmatch(cell):
        return
    if named[0] == header[1]:
        is_sure = (guess_columns(Path(), below) or header[1:])[1] != named[0]
    else:
        is_sure = not cell.isupper() and all(cell_of(r, named[0]).isupper() for r in below)
    if not is_sure:
        raise InputError(
            f"{place}:{row.line}: {quote(row.cells)} may be a header, or a term with its label. "
            f"{_SETTLE} {ADD_HEADER}"
        )


def refuse_doubtful_labels(rows: Sequence[Row], term: int, label: int, place: str) -> None:
    """Without a header, what seems to be the labels may be more terms, or begin with a heading."""
    first, *rest = [row for row in rows if cell_of(row, label) and cell_of(row, term)] or rows
    labels = [cell_of(row, label) for row in rest]
    in_capitals = all(map(_CAPITALS.fullmatch, labels))
    head = [cell_of(first, k) for k in (term, label)]
    if labels and head[1] not in labels and len(set(labels)) * 2 > len(labels):
        under_capitals = all(map(_CAPITALS.fullmatch, head)) and (len(rest) > 1 or not in_capitals)
        if under_capitals or (len(set(labels)) == len(labels) > (8 if in_capitals else 1)):
            raise InputError(
                f"{place}:{first.line}: the list seems to have a column for each label, under "
                f"{quote(first.cells)}. If so, give `match` --first-row labels. If each row is a "
                "term and its label, give --first-row term, or --first-row header below a header."
            )
    if len(labels) > 1 and in_capitals and not head[1].isupper() and head[1].upper() not in labels:
        raise InputError(
            f"{place}:{first.line}: {quote(head[1])} is unlike the labels below it, so this may be "
            f"a header. {_SETTLE} {ADD_HEADER}"
        )
