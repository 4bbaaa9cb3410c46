"""Universal Propositions: CoNLL-U with a roleset, and a column of head words a predicate."""

import re
from collections.abc import Iterator
from pathlib import Path

from spacy.tokens import Doc

from ...errors import InputError, quote
from ..base import Reading, from_file, located
from ..ud.sentences import EMPTY, Sentence, conllu_doc, has_flag, read_conllu
from .frames import MORE_OF_PREDICATE, Argument, Frame, role_labels, with_frames

_ROLE = re.compile(r"\?|[^\W\d_][\w\-| ]*")


def read(path: Path, reading: Reading) -> Iterator[Doc]:
    sentences = list(read_conllu(path, reading))
    rows = [row for sentence in sentences for row in sentence.words]
    flagged = any(map(has_flag, rows))
    if not flagged and all(len(row.cells) <= 10 for row in rows):
        raise InputError(
            f"{path} holds no roles. Give the roleset in column 11, or Y in column 9 and the "
            "roleset in 10, and then a column for each predicate."
        )
    for number, sentence in enumerate(sentences, start=1):
        line = sentence.words[0].line
        annotated = sentence.settings.get("propbank", "").lower() != "no-up"
        if not annotated:
            reading.notes.count("Sentences marked no-up, read as unannotated", f"{path}:{line}")
        doc = conllu_doc(sentence, reading, has_misc=not flagged)
        frames = list(_frames(sentence, flagged, reading)) if annotated else []
        name = sentence.settings.get("sent_id", str(number))
        yield from_file(with_frames(doc, frames, reading, annotated), path, line, {"id": name})


def _frames(sentence: Sentence, flagged: bool, reading: Reading) -> Iterator[Frame]:
    rows, roleset_at = sentence.words, 9 if flagged else 10
    rolesets = ["".join(row.cells[roleset_at : roleset_at + 1]) for row in rows]
    predicates = [i for i, row in enumerate(rows) if has_flag(row) or rolesets[i] not in EMPTY]
    width = roleset_at + 1 + len(predicates)
    for row in rows:
        spare = row.cells[width:]
        if (predicates and len(row.cells) < width) or any(cell not in EMPTY for cell in spare):
            raise InputError(
                f"{sentence.path}:{row.line}: the row of {quote(row.cells[1])} has "
                f"{len(row.cells)} columns, and its sentence's {len(predicates)} predicates need "
                f"{width}. Give each predicate a roleset in column {roleset_at + 1} and a column "
                "of its own, with _ for a word that has no role."
            )
    for column, at in enumerate(predicates, start=roleset_at + 1):
        roleset = "" if rolesets[at] in (*EMPTY, "?") else rolesets[at]
        yield _frame(sentence, at, predicates, column, roleset, reading)


def _frame(
    sentence: Sentence, at: int, predicates: list[int], column: int, roleset: str, reading: Reading
) -> Frame:
    rows, path = sentence.words, sentence.path
    verb = {i for i, row in enumerate(rows) if row.cells[column].upper() == "V"}
    if at not in verb and verb.intersection(predicates):
        raise InputError(
            f"{path}:{rows[at].line}: column {column + 1} belongs to {quote(rows[at].cells[1])}, "
            f"but has its V on line {rows[min(verb)].line}. Order the columns as the predicates."
        )
    # A hyphenated verb may have its roleset on a later part.
    start = min(verb) if verb and rows[at].cells[column].upper() == "C-V" else at
    end = start + 1
    while start - 1 in verb:
        start -= 1
    while end in verb:
        end += 1
    arguments = []
    for i, row in enumerate(rows):
        cell = row.cells[column]
        if cell in EMPTY or (i in verb and start <= i < end):
            continue
        with located(path, row.line):
            if i in verb or cell.upper() == "C-V":
                reading.notes.count(MORE_OF_PREDICATE, f"{path}:{row.line}")
            elif _ROLE.fullmatch(cell):
                arguments.append(Argument(i, i + 1, role_labels(cell)))
            else:
                raise InputError(
                    f"{quote(cell)}, in column {column + 1}, is no role. Write one such as ARG0, "
                    "a set such as ARG0|ARG1, ? for an unknown role, or _ for none."
                )
    return Frame(f"{path}:{rows[at].line}", start, end, roleset, arguments)
