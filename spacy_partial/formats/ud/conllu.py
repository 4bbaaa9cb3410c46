"""CoNLL-U, for its tags or for its words."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from spacy.parts_of_speech import IDS
from spacy.tokens import Doc

from ...annotation.marks import BAR
from ...errors import InputError, quote
from ...registry import get_task
from ..base import Reading, Row, from_file, located
from ..tags.tagging import UNKNOWN, Labels, Tagged, labels_of, with_tags
from ..words.segmented import Extent, pieces, segmented_doc
from .sentences import (
    Sentence,
    conllu_doc,
    multiword_ranges,
    read_conllu,
    role_row,
    word_heads,
    word_spaces,
)

_UPOS, _XPOS, _HEAD, _DEP = 3, 4, 6, 7
_COLUMNS = {"upos": _UPOS, "xpos": _XPOS}


class Written(NamedTuple):
    """`words` has the indices of the words that `row` stands for: several for "zum" or "du"."""

    row: Row
    words: range

    @property
    def form(self) -> str:
        return self.row.cells[1]


def read(path: Path, reading: Reading, refuse_roles: bool = False) -> Iterator[Doc]:
    """Universal Propositions has the same extension, and its roles would be lost."""
    sentences = list(read_conllu(path, reading))
    if row := role_row(sentences):
        where = f"{path}:{row.line}"
        if refuse_roles:
            raise InputError(
                f"{where}: the row of {quote(row.cells[1])} has more than CoNLL-U holds, as in "
                "Universal Propositions. Add --format up for the roles, or --format conllu to "
                "leave them out."
            )
        reading.notes.count("Files whose roles or further columns are left out", where)
    if not (reading.task and get_task(reading.task).retokenizes):
        docs = _tagged(sentences, path, reading)
    elif reading.column:
        raise InputError("--column chooses tags, and --task segment reads none. Leave one out.")
    else:
        docs = [_segmented(sentence, reading) for sentence in sentences]
    for sentence, doc in zip(sentences, docs):
        meta = {"id": sentence.settings["sent_id"]} if "sent_id" in sentence.settings else {}
        yield from_file(doc, path, sentence.words[0].line, meta)


def _segmented(sentence: Sentence, reading: Reading) -> Doc:
    written = _written_words(sentence)
    text, extents = _align(sentence, written, reading)
    parts = [pieces(text, extent) for extent in extents]
    for word, word_parts in zip(written, parts):
        where = f"{sentence.path}:{word.row.line}"
        if len(word_parts) > 1:
            reading.notes.count("Words with whitespace, marked as their pieces", where)
        if len(word.words) > 1:
            reading.notes.count("Multiword tokens that their words do not spell, kept whole", where)
    with located(sentence.path, sentence.words[0].line):
        return segmented_doc(text, [piece for word_parts in parts for piece in word_parts], reading)


def _tagged(sentences: list[Sentence], path: Path, reading: Reading) -> list[Doc]:
    name = (reading.column or "upos").lower()
    if name not in _COLUMNS:
        raise InputError(f"--column is {quote(reading.column)}. Choose upos or xpos.")
    rows = [row for sentence in sentences for row in sentence.words]
    if rows and all(row.cells[_COLUMNS[name]] in UNKNOWN for row in rows):
        raise InputError(
            f"{path} holds no tags in its {name.upper()} column. Try --column "
            f"{'xpos' if name == 'upos' else 'upos'}, or --task segment for the words alone."
        )
    if not reading.column:
        reading.notes.say("Tags are read from UPOS. Change that with --column xpos.")
    xpos_has_sets = _xpos_has_sets(rows, path, reading)
    return [_tagged_doc(each, _COLUMNS[name], xpos_has_sets, reading) for each in sentences]


def _xpos_has_sets(rows: list[Row], path: Path, reading: Reading) -> bool:
    """Some treebanks join a tag's features by |, and those are seldom tags by themselves."""
    barred = [row for row in rows if "|" in row.cells[_XPOS].strip("|")]
    if not barred:
        return True
    members = {member.strip() for row in barred for member in row.cells[_XPOS].split("|")}
    alone = members.intersection(row.cells[_XPOS] for row in rows)
    has_sets = 2 * len(alone) >= len(members)
    reading.notes.say(
        f"{path}: XPOS values such as {quote(barred[0].cells[_XPOS])} (line {barred[0].line}) are "
        f"read as {'sets' if has_sets else f'single tags, with {BAR} for | in marks'}, since "
        f"{len(alone):,} of their {len(members):,} parts also occur alone."
    )
    return has_sets


def _tagged_doc(sentence: Sentence, column: int, xpos_has_sets: bool, reading: Reading) -> Doc:
    path, written = sentence.path, _written_words(sentence)
    text, extents = _align(sentence, written, reading)
    gaps = [text[end:start] for (_, end), (start, _) in pairwise(extents)]
    if any(gap not in ("", " ") for gap in gaps):
        where = f"{path}:{written[0].row.line}"
        reading.notes.count("Sentences with other whitespace, read as single spaces", where)
    rows = _token_rows(sentence, written, reading)
    labels: list[Labels] = []
    for line, cells in rows:
        cells[_UPOS] = cells[_UPOS].upper()
        token = Tagged(line, cells[1], cells[column])
        labels.append(labels_of(token, path, column == _UPOS or xpos_has_sets))
        # Ordinary gold has no sets. The marks keep them, and any tag that is not UD's.
        if xpos_has_sets and "|" in cells[_XPOS].strip("|"):
            cells[_XPOS] = "_"
        if column == _UPOS and labels[-1] and cells[_UPOS] not in IDS:
            if len(labels[-1]) == 1:
                reading.notes.count("Unknown UPOS tags, kept as marks only", f"{path}:{line}")
            cells[_UPOS] = "_"
    if not any(labels):
        # Otherwise the other column would pass for this sentence's annotation.
        reading.notes.count("Sentences with no tag, read as unannotated", f"{path}:{rows[0].line}")
        for _, cells in rows:
            cells[_UPOS] = cells[_XPOS] = "_"
    tokens = Sentence(path, rows, [], sentence.settings)
    return with_tags(conllu_doc(tokens, reading, spaces=[*map(bool, gaps), False]), labels)


def _token_rows(sentence: Sentence, written: list[Written], reading: Reading) -> list[Row]:
    """Copies of the rows, with one for the words of "zum", and heads that count tokens."""
    if len(written) == len(sentence.words):
        return [Row(word.row.line, list(word.row.cells)) for word in written]
    heads = word_heads(sentence) or list(range(len(sentence.words)))
    numbers = {str(i + 1): str(k) for k, word in enumerate(written, start=1) for i in word.words}

    def depth(i: int) -> int:
        steps = 0
        while heads[i] != i:
            i, steps = heads[i], steps + 1
        return steps

    rows = []
    for word in written:
        cells = list(word.row.cells)
        if len(word.words) > 1:
            what = "Multiword tokens that their words do not spell, kept whole with no tag"
            reading.notes.count(what, f"{sentence.path}:{word.row.line}")
            # It attaches as its highest word does, which keeps the heads a tree.
            top = sentence.words[min(word.words, key=depth)].cells
            cells[2:] = ["_"] * 4 + [top[_HEAD], top[_DEP], "_", "_"]
        cells[_HEAD] = numbers.get(cells[_HEAD], cells[_HEAD])
        rows.append(Row(word.row.line, cells))
    return rows


def _written_words(sentence: Sentence) -> list[Written]:
    written = {i: Written(row, range(i, i + 1)) for i, row in enumerate(sentence.words)}
    for row, words, spelled in multiword_ranges(sentence):
        if not spelled:
            for i in words[1:]:
                del written[i]
            written[words[0]] = Written(row, words)
    return list(written.values())


def _align(
    sentence: Sentence, written: list[Written], reading: Reading
) -> tuple[str, list[Extent]]:
    """The sentence's text, and where each word lies in it. Whitespace need not agree."""
    text = sentence.settings.get("text", "")
    if not text:
        where = f"{sentence.path}:{sentence.words[0].line}"
        reading.notes.count("Sentences with no # text, whose spaces follow SpaceAfter", where)
        spaces = word_spaces(sentence)
        text = "".join(word.form + " " * spaces[word.words[-1]] for word in written)
    offsets = [k for k, character in enumerate(text) if not character.isspace()]
    solid = "".join(text.split())
    remedy = "Make the words spell the # text line, or remove that line."
    extents, at = [], 0
    for word in written:
        form = "".join(word.form.split())
        if not solid.startswith(form, at):
            rest = f"goes on with {quote(text[offsets[at] :], 30)}" if solid[at:] else "has ended"
            if normalize("NFKD", solid[at:]).startswith(normalize("NFKD", form)):
                rest += ", in another Unicode form (of accents, or of width)"
            raise InputError(
                f"{sentence.path}:{word.row.line}: the word {quote(word.form)} is not in its text, "
                f"which {rest}. {remedy}"
            )
        extents.append((offsets[at], offsets[at + len(form) - 1] + 1))
        at += len(form)
    if solid[at:]:
        raise InputError(
            f"{sentence.path}:{written[-1].row.line}: the words end here, but their text goes on "
            f"with {quote(text[offsets[at] :], 30)}. {remedy} Leave empty lines between sentences "
            "only."
        )
    return text, extents
