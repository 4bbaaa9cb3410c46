"""Predicates and their arguments as marks, for every format of semantic roles."""

from collections.abc import Iterable
from typing import NamedTuple

from spacy.tokens import Doc

from ...annotation import Annotation, Mark, label_set
from ..base import Reading

MORE_OF_PREDICATE = "Detached parts of predicates (C-V), left out"


class Argument(NamedTuple):
    """From the token `start` up to `end`."""

    start: int
    end: int
    labels: tuple[str, ...]


class Frame(NamedTuple):
    """The predicate runs from the token `start` up to `end`."""

    where: str
    start: int
    end: int
    roleset: str
    arguments: list[Argument]


def role_labels(cell: str) -> tuple[str, ...]:
    return () if cell == "?" else label_set(cell)


def with_frames(doc: Doc, frames: Iterable[Frame], reading: Reading, annotated: bool = True) -> Doc:
    def offsets(part: Frame | Argument) -> tuple[int, int]:
        span = doc[part.start : part.end]
        return span.start_char, span.end_char

    complete = annotated and reading.unmarked != "unknown"
    marks, end = [], doc[:].end_char
    seen = set()
    for frame in frames:
        link = offsets(frame)
        if link in seen:
            reading.notes.count("Second annotations of one predicate, left out", frame.where)
            continue
        seen.add(link)
        marks.append(Mark("predicate", *link, (frame.roleset,) if frame.roleset else ()))
        for argument in _apart(frame, reading):
            marks.append(Mark("role", *offsets(argument), argument.labels, link=link))
        if complete:
            marks.append(Mark("complete", 0, end, link=link))
    if complete and (seen or reading.unmarked != "submitted"):
        marks.append(Mark("complete", 0, end))
    Annotation(doc, "srl").add(marks)
    return doc


def _apart(frame: Frame, reading: Reading) -> list[Argument]:
    """Arguments that share no token. The shorter one stays, since it says more."""
    kept, taken = [], set(range(frame.start, frame.end))
    for argument in sorted(dict.fromkeys(frame.arguments), key=lambda a: a.end - a.start):
        tokens = range(argument.start, argument.end)
        if taken.isdisjoint(tokens):
            taken.update(tokens)
            kept.append(argument)
        else:
            reading.notes.count(
                "Arguments that overlap their predicate or another argument, left out", frame.where
            )
    return sorted(kept)
