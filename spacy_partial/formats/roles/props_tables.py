"""The layouts of a props file: which columns hold words, tags, predicates and brackets."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError, quote
from ..base import Reading, Row
from ..ud.sentences import blocks

BRACKET = re.compile(r"((?:\([^()*]+)*)\*((?:[^()*]*\))*)")
_QUOTED = re.compile(r'".*"')
_SENSE = re.compile(r"[-_]|\d+|XX")
_DOCUMENT_EDGE = re.compile(r"(?i)\s*#\s*(begin|end) document")
_EWT_DOCUMENT = re.compile(r"(?:.*/)?([^/]+)/\d+/([^/]+)\.xml")
NONE = ("-", "_")


class Table(NamedTuple):
    """A sentence. targets: each predicate's token and roleset. ud_id: its sent_id in UD EWT."""

    rows: list[Row]
    words: list[str] | None
    tags: list[str] | None
    targets: dict[int, str]
    columns: range
    document: str = ""
    ud_id: str = ""


def read_tables(path: Path, reading: Reading) -> list[Table]:
    return [_table(rows, path) for rows in _unnumbered(list(_sentences(path, reading)))]


def split_cells(line: str) -> list[str]:
    if _DOCUMENT_EDGE.match(line):
        return []
    cells = [cell.strip(" ") for cell in line.split("\t") if cell.strip(" ")]
    if len(cells) > 1 and all(map(_QUOTED.fullmatch, cells)):
        cells = [cell[1:-1].replace('""', '"') for cell in cells]
    # Between tabs a word may hold spaces, but `paste` joins space-padded columns by a tab.
    padded = any("*" in cell and " " in cell for cell in cells)
    return cells if len(cells) > 2 and not padded else re.findall(r"[^ ]+", " ".join(cells))


def _sentences(path: Path, reading: Reading) -> Iterator[list[Row]]:
    for rows in blocks(path, reading, split_cells):
        # The word # is common in the Penn Treebank, and its row has a cell for the predicate.
        while (
            rows
            and rows[0].cells[0].startswith("#")
            and not any(cell in NONE or BRACKET.fullmatch(cell) for cell in rows[0].cells[1:])
        ):
            rows = rows[1:]
        if rows:
            yield rows


def _unnumbered(sentences: list[list[Row]]) -> list[list[Row]]:
    """Without a first column that only counts each sentence's words."""
    for first in (0, 1):
        if any(len(rows) > 1 for rows in sentences) and all(
            row.cells[0] == str(i) and len(row.cells) > 1
            for rows in sentences
            for i, row in enumerate(rows, first)
        ):
            return [[Row(row.line, row.cells[1:]) for row in rows] for rows in sentences]
    return sentences


def _table(rows: list[Row], path: Path) -> Table:
    width = len(rows[0].cells)
    for row in rows:
        if len(row.cells) != width:
            raise InputError(
                f"{path}:{row.line}: {quote(' '.join(row.cells))} has {len(row.cells)} columns, "
                f"and line {rows[0].line} has {width}. Give all rows of a sentence the same "
                "columns, leave an empty line between sentences, and begin a header with #."
            )
        if width == 1 and re.search("[,;|].*[*]|[/]", row.cells[0]):
            raise InputError(
                f"{path}:{row.line}: {quote(row.cells[0])} is no row of a props file. Give a "
                "predicate or -, and then the brackets, separated by spaces or tabs."
            )
    columns = [list(column) for column in zip(*(row.cells for row in rows))]
    if width >= 8 and all(cell.isdecimal() for cell in columns[1] + columns[2]):
        return _numbered_table(rows, columns, path)
    plain = [at for at, column in enumerate(columns) if not any(map(BRACKET.fullmatch, column))]
    if not plain:
        raise InputError(
            f"{path}:{rows[0].line}: this sentence has no column of predicates. Put one before "
            "the brackets, with each predicate's lemma, and - for other words."
        )
    *before, lemmas = columns[: plain[-1] + 1]
    has_senses = bool(before) and all(map(_SENSE.fullmatch, before[-1]))
    # In a sentence such as "1", with no predicate, a lone column like that is the words.
    has_senses &= len(before) > 1 or any(lemma not in NONE for lemma in lemmas)
    senses = before.pop() if has_senses else ["-"] * len(rows)
    targets = {
        i: lemma if sense in NONE else f"{lemma}.{sense}"
        for i, (lemma, sense) in enumerate(zip(lemmas, senses))
        if lemma not in NONE
    }
    words, tags = [*before, None, None][:2]
    return Table(rows, words, tags, targets, range(plain[-1] + 1, width))


def _numbered_table(rows: list[Row], columns: list[list[str]], path: Path) -> Table:
    """CoNLL-2012, or PropBank's own release, which lacks its senses, names and coreference."""
    documents, parts, numbers, words, tags, _, lemmas, senses = columns[:8]
    for i, row in enumerate(rows):
        if numbers[i] != str(i):
            raise InputError(
                f"{path}:{row.line}: word {numbers[i]} stands where word {i} is due. Number each "
                "sentence's words from 0, and leave an empty line between sentences only."
            )
    is_2012 = len(columns) >= 12 and not any(map(BRACKET.fullmatch, columns[8]))
    targets = {
        i: sense if "." in sense else f"{lemma}.{sense}"
        for i, (lemma, sense) in enumerate(zip(lemmas, senses))
        if sense not in NONE
    }
    ewt = None if is_2012 else _EWT_DOCUMENT.fullmatch(documents[0])
    return Table(
        rows,
        None if all(word.upper() == "[WORD]" for word in words) else words,
        tags,
        targets,
        range(11, len(columns) - 1) if is_2012 else range(8, len(columns)),
        documents[0],
        f"{ewt[1]}-{ewt[2]}-{int(parts[0][:9]) + 1:04d}" if ewt else "",
    )
