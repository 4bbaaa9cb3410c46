"""Sentences whose tokens are given: the rows of a file, and the words of CoNLL-U."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from spacy.parts_of_speech import IDS
from spacy.tokens import Doc

from ...errors import InputError, quote
from ..base import Reading, Row
from ..sheets import tab_cells

_ID = re.compile(r"[0-9]{1,9}(?:[-.][0-9]{1,9})?")
_SETTING = re.compile(r"#\s*([\w-]+)(?:\s*([=:])\s*|\s+)(.*)")
_FLAG = 8  # the column with Y, in Universal Propositions for other languages than English
EMPTY = ("_", "", "-")
_MISC = 9  # the last column of CoNLL-U


class Sentence(NamedTuple):
    """A CoNLL-U sentence. `multiwords` has the rows such as 3-4, and `settings` the comments."""

    path: Path
    words: list[Row]
    multiwords: list[Row]
    settings: dict[str, str]


def blocks(path: Path, reading: Reading, split: Callable[[str], list[str]]) -> Iterator[list[Row]]:
    """The runs of rows between empty ones."""
    rows = (Row(number, split(line)) for number, line in reading.lines(path))
    return (list(run) for filled, run in groupby(rows, lambda row: any(row.cells)) if filled)


def read_conllu(path: Path, reading: Reading) -> Iterator[Sentence]:
    """Rows keep all their cells, since files with roles have more than ten, and vary."""
    settings: dict[str, str] = {}
    for block in blocks(path, reading, _conllu_cells):
        sentence = Sentence(path, [], [], settings)
        for row in block:
            first = row.cells[0]
            if first.startswith("#"):
                setting = _SETTING.match("\t".join(row.cells).rstrip())
                # Old files write no =, but neither does a remark that begins "# text".
                if setting and (setting[2] or setting[1].lower() != "text"):
                    settings[setting[1].lower()] = setting[3]
            elif len(row.cells) <= _MISC or not _ID.fullmatch(first) or not row.cells[1]:
                raise InputError(
                    f"{path}:{row.line}: {quote(' '.join(row.cells))} is no CoNLL-U row. Give a "
                    "word's number, the word and at least eight more columns, separated by tabs. "
                    "Begin a comment, title or header with #."
                )
            elif "-" in first:
                sentence.multiwords.append(row)
            elif "." in first:
                reading.notes.count("Empty nodes left out", f"{path}:{row.line}")
            elif int(first) == len(sentence.words) + 1:
                sentence.words.append(row)
            else:
                raise InputError(
                    f"{path}:{row.line}: word {first} stands where word {len(sentence.words) + 1} "
                    "is due. Number each sentence's words from 1, and leave an empty line between "
                    "sentences only."
                )
        if sentence.words:
            yield sentence
            settings = {}


def _conllu_cells(line: str) -> list[str]:
    if "\t" in line or line.lstrip().startswith(("#", '"#')):
        return [cell.strip() for cell in tab_cells(line)]
    return line.split()


def conllu_doc(
    sentence: Sentence, reading: Reading, has_misc: bool = True, spaces: list[bool] | None = None
) -> Doc:
    """Without `spaces` or the MISC column the spaces are unknown, and the Doc says so."""

    def column(at: int) -> list[str]:
        return ["" if row.cells[at] == "_" else row.cells[at] for row in sentence.words]

    pos = [tag.upper() for tag in column(3)]
    for i, row in enumerate(sentence.words):
        if pos[i] not in IDS:
            pos[i] = ""
            reading.notes.count("Unknown UPOS tags left out", f"{sentence.path}:{row.line}")
    heads = word_heads(sentence)
    if heads is None and any(column(6)):  # as INCEpTION writes a tree that is not finished
        where = f"{sentence.path}:{sentence.words[0].line}"
        reading.notes.count("Trees left out, since some of their words have no head", where)
    deps = ["ROOT" if dep.lower() == "root" else dep or "dep" for dep in column(7)]
    return Doc(
        reading.nlp.vocab,
        words=[row.cells[1] for row in sentence.words],
        spaces=spaces or (word_spaces(sentence) if has_misc else None),
        lemmas=column(2),
        pos=pos,
        tags=column(4),
        heads=heads,
        deps=deps if heads else None,
        sent_starts=None if heads else [i == 0 for i in range(len(pos))],
    )


def word_heads(sentence: Sentence) -> list[int] | None:
    rows = sentence.words
    if any(row.cells[6] in ("_", "") for row in rows):
        return None
    index_by_id = {str(i + 1): i for i in range(len(rows))}
    heads = []
    for i, row in enumerate(rows):
        if row.cells[6] != "0" and row.cells[6] not in index_by_id:
            raise InputError(
                f"{sentence.path}:{row.line}: the head {quote(row.cells[6])} is no word of this "
                f"sentence. Give 0 to {len(rows)}, or _ for none, and leave empty lines "
                "between sentences only."
            )
        heads.append(index_by_id.get(row.cells[6], i))
    tops = heads
    for _ in range(len(rows).bit_length()):
        tops = [tops[top] for top in tops]
    for top in tops:
        if rows[top].cells[6] != "0":
            raise InputError(
                f"{sentence.path}:{rows[top].line}: the heads of {quote(rows[top].cells[1])} lead "
                "back to it. Correct them, so that they end at a word whose head is 0."
            )
    return heads


def multiword_ranges(sentence: Sentence) -> Iterator[tuple[Row, range, bool]]:
    """Each multiword token, the indices of its words, and whether they spell it."""
    taken = 0
    for row in sentence.multiwords:
        first, last = map(int, row.cells[0].split("-"))
        if not taken < first <= last <= len(sentence.words):
            raise InputError(
                f"{sentence.path}:{row.line}: the sentence has no words {row.cells[0]} left for "
                f"this token. Give ranges within 1-{len(sentence.words)}, in order and apart."
            )
        taken = last
        spelling = "".join(word.cells[1] for word in sentence.words[first - 1 : last])
        yield row, range(first - 1, last), spelling == row.cells[1]


def word_spaces(sentence: Sentence) -> list[bool]:
    def has_space(row: Row) -> bool:
        return "spaceafter=no" not in row.cells[_MISC].lower().split("|")

    spaces = [has_space(row) for row in sentence.words]
    for row, words, spelled in multiword_ranges(sentence):
        # "do" and "n't" spell their token. "de" and "le" do not spell "du", so they stay apart.
        spaces[words.start : words.stop] = [not spelled] * (len(words) - 1) + [has_space(row)]
    return [*spaces[:-1], False]


def role_row(sentences: list[Sentence]) -> Row | None:
    """The first row that holds more than CoNLL-U does."""
    rows = (row for sentence in sentences for row in sentence.words)
    return next((row for row in rows if has_flag(row) or set(row.cells[10:]) - set(EMPTY)), None)


def has_flag(row: Row) -> bool:
    return row.cells[_FLAG].upper() == "Y"
