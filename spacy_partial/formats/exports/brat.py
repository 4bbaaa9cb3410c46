"""brat's standoff files: NAME.ann, with offsets into NAME.txt."""

import re
from collections.abc import Hashable, Iterator
from itertools import combinations
from pathlib import Path
from string import digits

from ...errors import InputError, quote
from ...files import read_text
from ..base import Reading
from .passes import Entry, Link, Marked, Pass, tool_labels

_PIECE = r"\d{1,15} +\d{1,15}"
_SPAN = re.compile(rf"(T\S*)\s+(\S+)\s+({_PIECE}(?: *; *{_PIECE})*)(?:[\t ](.*))?")
_RELATION = re.compile(r"R\S*\s+(\S+)\s+(\S+):(\S+)\s+(\S+):(\S+)(?:\t.*)?")
_EQUIVALENCE = re.compile(r"\*\s+(\S+)((?:\s+[TE]\S*){2,200})")
_EVENT = re.compile(r"(E\S*)\s+\S+:(T\S*)(.*)")
_ARGUMENT = re.compile(r"\s(\S+):([TE]\S*)")
_OTHER = re.compile(r"([EAMN#])\S*\d\s")
_LEFT_OUT = {
    "E": "Events with no trigger",
    "A": "Attributes",
    "M": "Attributes",
    "N": "Normalisations",
    "#": "Notes",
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
    links: list[Link] = []
    triggers: dict[Hashable, str] = {}
    for number, line in reading.lines(standoff) if standoff else ():
        where, line = f"{standoff}:{number}", line.strip()
        if span := _SPAN.fullmatch(line):
            edges = list(map(int, re.findall(r"\d+", span[3])))
            first, *further = zip(edges[::2], edges[1::2])
            labels = tool_labels([span[2]])
            spans.append(Marked(*first, labels, span[4], further=tuple(further), id=span[1]))
        elif relation := _RELATION.fullmatch(line):
            swapped = (relation[2].lower(), relation[4].lower()) == ("arg2", "arg1")
            source, target = relation.group(5, 3) if swapped else relation.group(3, 5)
            links.append(Link(source, target, tool_labels([relation[1]])))
        elif equal := _EQUIVALENCE.fullmatch(line):
            pairs = combinations(equal[2].split(), 2)
            links += [Link(*pair, tool_labels([equal[1]])) for pair in pairs]
        elif event := _EVENT.fullmatch(line):
            triggers[event[1]] = event[2]
            # brat numbers a role that an event has several times: Theme, Theme2.
            for role, argument in _ARGUMENT.findall(event[3]):
                links.append(Link(event[2], argument, tool_labels([role.rstrip(digits) or role])))
            what = "Events, read as a span for the trigger and a relation to each argument"
            reading.notes.count(what, where)
        elif other := _OTHER.match(line):
            reading.notes.count(f"{_LEFT_OUT[other[1]]} left out", where)
        elif line and spans and _goes_on(spans[-1], line):
            spans[-1] = spans[-1]._replace(text=f"{spans[-1].text} {line}")
        elif line:
            raise InputError(
                f"{where}: {quote(line)} is no brat annotation. A span is written as T1, a tab, "
                "'LABEL START END', a tab and its text, and a relation as R1, a tab and "
                "'LABEL Arg1:T1 Arg2:T2'."
            )
    links = [Link(triggers.get(a, a), triggers.get(b, b), labels) for a, b, labels in links]
    # brat makes an empty .ann file for every text, so only a span shows that one was seen.
    pass_ = Pass(str(standoff or words), spans, submitted=bool(spans), links=links)
    saved = words.read_bytes().decode(reading.encoding)
    yield Entry(text, [pass_], {"file": words.name}, saved=saved)


def _goes_on(span: Marked, line: str) -> bool:
    """Some programs write a span's line breaks as they are."""
    return span.text is not None and len(span.text) + len(line) < span.end - span.start
