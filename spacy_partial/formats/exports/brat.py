"""brat's standoff files: NAME.ann, with offsets into NAME.txt."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...errors import InputError, quote
from ...files import read_text
from ..base import Reading
from .passes import Entry, Marked, Pass, tool_labels

_PIECE = r"\d{1,15} +\d{1,15}"
_SPAN = re.compile(rf"T\S*\s+(\S+)\s+({_PIECE}(?: *; *{_PIECE})*)(?:[\t ](.*))?")
_OTHER = re.compile(r"([REAMN#])\S*\d\s|(\*)\s")
_LEFT_OUT = {
    "R": "Relations",
    "E": "Events (their triggers are spans)",
    "A": "Attributes",
    "M": "Attributes",
    "N": "Normalisations",
    "#": "Notes",
    "*": "Equivalences",
}


def beside(path: Path, suffix: str) -> Path | None:
    """The other file of a pair."""
    files = (path.with_suffix(each) for each in (suffix, suffix.upper()))
    return next((file for file in files if file.is_file()), None)


def parse(path: Path, reading: Reading) -> Iterator[Entry]:
    """`path` is either file. A text without an .ann file is not annotated."""
    is_text = path.suffix.lower() == ".txt"
    words, standoff = (path, beside(path, ".ann")) if is_text else (beside(path, ".txt"), path)
    if words is None:
        raise InputError(f"{path} has no text. Put {path.with_suffix('.txt').name} beside it.")
    text, spans = read_text(words, reading.encoding), []
    for number, line in reading.lines(standoff) if standoff else ():
        where, line = f"{standoff}:{number}", line.strip()
        if span := _SPAN.fullmatch(line):
            edges = list(map(int, re.findall(r"\d+", span[2])))
            first, *further = zip(edges[::2], edges[1::2])
            spans.append(Marked(*first, tool_labels([span[1]]), span[3], further=tuple(further)))
        elif other := _OTHER.match(line):
            reading.notes.count(f"{_LEFT_OUT[other[1] or other[2]]} left out", where)
        elif line and spans and _goes_on(spans[-1], line):
            spans[-1] = spans[-1]._replace(text=f"{spans[-1].text} {line}")
        elif line:
            raise InputError(
                f"{where}: {quote(line)} is no brat annotation. A span is written as T1, a tab, "
                "'LABEL START END', a tab and its text."
            )
    # brat makes an empty .ann file for every text, so only a span shows that one was seen.
    pass_ = Pass(str(standoff or words), spans, submitted=bool(spans))
    saved = words.read_bytes().decode(reading.encoding)
    yield Entry(text, [pass_], {"file": words.name}, saved=saved)


def _goes_on(span: Marked, line: str) -> bool:
    """Some programs write a span's line breaks as they are."""
    return span.text is not None and len(span.text) + len(line) < span.end - span.start
