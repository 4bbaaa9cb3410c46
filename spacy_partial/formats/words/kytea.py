"""KyTea's partial annotation: after each character, | for a boundary, - for none, or a space."""

import re
import unicodedata
from pathlib import Path

from spacy.tokens import Doc

from ...annotation import Annotation, Mark
from ...annotation.origin import RAW_TOKENS
from ...errors import InputError, quote
from ..base import Reading, from_file, located

_ANSWERS = {"|": "yes", "-": "no", " ": None, "?": None}
_CHARACTER = re.compile(r"\\.|[^|\- ?/&\\\t]")
_MARKED = re.compile(r"(?<!\\)[|-].")
_TAGS = re.compile(r"/(?:\\.|[^|\\ \t])*")
_REMEDY = (
    "Put one of |, - or a space between each two characters, and \\ before a |, -, ?, /, &, \\ "
    "or space of the text. For whole words with spaces between them, use --format segmented."
)


def read(path: Path, reading: Reading) -> list[Doc]:
    lines = reading.lines(path)
    docs = [_doc(line, path, n, reading) for n, line in lines if line.strip()]
    # Beside whitespace, a | says nothing new and gives no mark.
    if docs and not any(_MARKED.search(line) for _, line in lines):
        raise InputError(f"{path} marks no boundary with | or -. {_REMEDY}")
    return docs


def _doc(line: str, path: Path, number: int, reading: Reading) -> Doc:
    where = f"{path}:{number}"
    with located(path, number):
        text, answers = _parse(line, where, reading)
        doc = reading.tokenize(text)
    marks = []
    for k, answer in answers.items():
        # Whitespace always divides words, so there is nothing to learn next to it.
        if not (text[k - 1].isspace() or text[k].isspace()):
            marks.append(Mark("boundary", k, k + 1, (answer,)))
        elif answer == "no":
            reading.notes.count("Marks of - next to whitespace, left out", where)
    if not marks:
        reading.notes.count("Lines with no known boundary", where)
    Annotation(doc, "segment").add(marks)
    return from_file(doc, path, number, {RAW_TOKENS: True})


def _parse(line: str, where: str, reading: Reading) -> tuple[str, dict[int, str]]:
    """The text, and the answers by the offset of the character after them."""
    characters: list[str] = []
    answers = {}
    # Editors add and strip spaces at the ends. An escaped one is matched past `end`.
    at, end = len(line) - len(line.lstrip(" \t")), len(line.rstrip(" \t"))
    answer = None
    while at < end:
        character = _CHARACTER.match(line, at)
        if not character:
            raise _misplaced(line, at, "a character of the text")
        if answer:
            answers[len(characters)] = answer
        characters.append(character[0][-1])
        at = character.end()
        # An accent or a variation selector looks like part of its character.
        while at < end and unicodedata.category(line[at]).startswith("M"):
            characters.append(line[at])
            at += 1
        if tags := _TAGS.match(line, at):
            reading.notes.count("Words whose /tags are left out", where)
            at = tags.end()
            if at < end and line[at] != "|":
                # KyTea would take the rest of a line of word/POS for one long tag.
                raise _misplaced(line, at, f"the | after the tag {quote(tags[0])}")
        if at < end and line[at] not in _ANSWERS:
            raise _misplaced(line, at, "|, - or a space")
        answer = _ANSWERS[line[at]] if at < end else None
        at += 1
    if answer == "no":
        raise InputError(
            f"the line ends in {quote(line[max(end - 10, 0) : end])}, so its last word is "
            "unfinished. Keep each sentence on one line, or remove the -."
        )
    return "".join(characters), answers


def _misplaced(line: str, at: int, due: str) -> InputError:
    if line[at:] == "\\":
        return InputError(
            "the line ends in a lone \\. If an editor stripped the space after it, remove the \\; "
            "for a backslash of the text, write \\\\."
        )
    return InputError(
        f"{quote(line[at])}, at column {at + 1} in {quote(line[max(at - 6, 0) : at + 7])}, stands "
        f"where {due} is due. {_REMEDY}"
    )
