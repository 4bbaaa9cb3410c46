"""Tokens' rows, and the sentences that a column of numbers makes of them."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from ...errors import InputError, quote
from ..base import Reading
from .headers import GROUPS


class Row(NamedTuple):
    """`by_each` has the label of each annotator, by name, if the file has a column for each."""

    line: int
    word: str
    tag: str
    label: str
    by_each: Mapping[str, str] = {}


class Sentence(NamedTuple):
    """`document` counts the -DOCSTART- lines before it."""

    document: int
    rows: list[Row]


def divided(
    sentences: list[Sentence],
    cells: list[list[str]],
    roles: list[str],
    path: Path,
    reading: Reading,
) -> list[Sentence]:
    """By the columns that number the sentences and documents. `cells` has each token's."""
    columns = {role: roles.index(role) for role in GROUPS if role in roles}
    opening: set[int] = set()
    if "sentence" not in columns and len(sentences) == 1:
        skipped = [k for k, role in enumerate(roles) if role == "_"]
        if (column := _sentence_column(cells, skipped)) is not None:
            columns["sentence"] = column
            reading.notes.say(f"The numbers in column {column + 1} divide the sentences.")
        elif opening := set(_restarts(cells, skipped)):
            reading.notes.say(f"{path}: a sentence begins where the tokens' numbers begin again.")
    if not (columns or opening):
        return sentences
    rows = [(sentence, row) for sentence in sentences for row in sentence.rows]
    for role, k in columns.items():
        if (t := _odd_number([its[k] for its in cells])) is not None:
            raise InputError(
                f"{path}:{rows[t][1].line}: {quote(cells[t][k])} is no number of a {role}, unlike "
                "the others in its column. Correct it."
            )
    result: list[Sentence] = []
    last = dict.fromkeys(GROUPS, "")
    n_documents, seen = 0, set[tuple[str, str]]()
    for t, ((sentence, row), its) in enumerate(zip(rows, cells)):
        # A number may stand on the first row only.
        keys = {role: _group_key(its[k]) for role, k in columns.items()}
        new = {role: key for role, key in keys.items() if key not in ("", last[role])}
        last |= new
        if new and (place := (last["document"], last["sentence"])) in seen:
            what = "Sentences whose number was used further up, as after sorting the rows"
            reading.notes.count(what, f"{path}:{row.line}")
        elif new:
            seen.add(place)
        n_documents += "document" in new
        after_gap = row is sentence.rows[0] and "sentence" not in columns
        if new or after_gap or t in opening or not result:
            result.append(Sentence(sentence.document + n_documents, []))
        result[-1].rows.append(row)
    return result


def _group_key(cell: str) -> str:
    """The number of a sentence or document, however a spreadsheet wrote it, or else nothing."""
    key = normalize("NFKC", cell).lower().removesuffix(".0")
    return "" if key in ("nan", "na", "n/a", "null") else key


def _odd_number(cells: list[str]) -> int | None:
    """The index of a slip, such as #REF!, in a column of numbers that divides the rows."""
    keys = {cell: _group_key(cell) for cell in dict.fromkeys(cells)}
    numbers = {cell for cell, key in keys.items() if key.isdecimal()}
    odd = [cell for cell, key in keys.items() if cell not in numbers and (key or cell == cells[0])]
    is_slip = len(odd) == 1 < len(numbers) and (cells.count(odd[0]) == 1 or not keys[odd[0]])
    return cells.index(odd[0]) if is_slip else None


def _sentence_column(rows: Sequence[list[str]], columns: Sequence[int]) -> int | None:
    """Of these columns, the one that numbers the most sentences, on each row or on their first."""
    n_sentences = {}
    for k in columns:
        numbers = [key for key, _ in groupby(row[k] for row in rows if row[k])]
        is_sparse = sum(bool(row[k]) for row in rows) == len(numbers)
        has_digits = all(re.search(r"\d", number) for number in numbers)
        opens = bool(numbers) and bool(rows[0][k])
        if opens and has_digits and 1 < len(set(numbers)) == len(numbers) < len(rows):
            n_sentences[k] = len(numbers) * (not is_sparse or _counts_up(numbers))
    return max(filter(n_sentences.get, n_sentences), key=n_sentences.__getitem__, default=None)


def _counts_up(numbers: list[str]) -> bool:
    values = [int(re.findall(r"\d{1,15}", number)[-1]) for number in numbers]
    return all(b == a + 1 for a, b in pairwise(values))


def _restarts(rows: Sequence[list[str]], columns: Sequence[int]) -> list[int]:
    """The rows at which a column that numbers each sentence's tokens begins again."""
    for k in columns:
        if all(row[k].isdecimal() and len(row[k]) < 10 for row in rows):
            numbers = [int(row[k]) for row in rows]
            jumps = [t for t, (a, b) in enumerate(pairwise(numbers), start=1) if b != a + 1]
            if 0 < len(jumps) < len(rows) - 1 and {numbers[t] for t in [0, *jumps]} in ({0}, {1}):
                return jumps
    return []
