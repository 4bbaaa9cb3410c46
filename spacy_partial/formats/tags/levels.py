"""CoNLL columns with a tag for each level of nested spans, the outermost first."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mode

from spacy.tokens import Doc

from ...annotation import Annotation
from ...annotation.origin import META, origin_of
from ...errors import InputError
from ...registry import DEFAULT_TASK, get_task
from ..base import Notes, Reading
from ..exports.passes import IGNORE, Entry, Marked, Pass
from . import conll
from .columns import UNKNOWN, first_rows, read_sentences

Column = tuple[str, ...]

_ROWS_SAMPLED = 20_000
_WITHIN = 0.9  # the share of an inner level's tagged tokens that the outer one must tag too


def read(path: Path, reading: Reading) -> Iterator[Doc | Entry]:
    """Any `conll` file. One with a single column of tags is that reader's."""
    has_spans = not reading.task or get_task(reading.task).finds_spans
    roles = _roles(path, reading) if has_spans else []
    if roles.count("label") < 2:
        yield from conll.read(path, reading)
        return
    levels = [k for k, role in enumerate(roles) if role == "label"]
    names = [f"label:{levels.index(k) + 1}" if k in levels else r for k, r in enumerate(roles)]
    by_level = replace(reading, columns=",".join(names), unmarked=None)
    sentences = read_sentences(path, by_level, conll.is_tag, are_levels=True)
    docs = conll.span_docs(sentences, path, by_level, DEFAULT_TASK)
    if get_task(reading.span_task).nests:
        yield from (_entry(doc, len(levels), reading) for doc in docs)
        return
    for doc in docs:
        inner = sum(m.kind == "span" and m.by != "1" for m in Annotation(doc, DEFAULT_TASK).marks)
        reading.notes.count("Spans of the inner levels left out", origin_of(doc), inner)
        reading.left_out.inner_spans |= bool(inner)
    outer = ",".join("_" if k in levels[1:] else role for k, role in enumerate(roles))
    yield from conll.read(path, replace(reading, task=reading.span_task, columns=outer))


def _roles(path: Path, reading: Reading) -> list[str]:
    """As --columns gives them, or as the file shows them if it has levels."""
    if reading.columns:
        return [role.strip().lower() for role in reading.columns.split(",")]
    rows = first_rows(path, replace(reading, notes=Notes()), conll.is_tag, _ROWS_SAMPLED)
    width = mode(map(len, rows)) if rows else 0
    rows = [row for row in rows if len(row) == width]
    columns = list(zip(*rows))
    first = len(columns)
    while first > 1 and all(map(conll.is_tag, columns[first - 1])):
        first -= 1
    while first < len(columns) and UNKNOWN.issuperset(columns[first]):
        first += 1
    if len(columns) - first < 2 or not _are_levels(
        columns[first], columns[first + 1], path, reading
    ):
        return []
    numbered = first > 1 and 2 * sum(cell[:1].isdecimal() for cell in columns[0]) > len(rows)
    roles = [*["_"] * numbered, "word", *["_"] * first][:first] + ["label"] * (len(columns) - first)
    reading.notes.say(f"The tags are read as levels of nested spans: --columns {','.join(roles)}.")
    return roles


def _are_levels(outer: Column, inner: Column, path: Path, reading: Reading) -> bool:
    """A second annotator would mostly repeat the first, and chunks have other labels."""
    pairs = [(ours, theirs) for ours, theirs in zip(inner, outer) if ours[2:]]
    repeats = bool(pairs) and 2 * sum(ours == theirs for ours, theirs in pairs) > len(pairs)
    if get_task(reading.span_task).nests:
        if repeats:
            raise InputError(
                f"{path} has columns of tags that mostly agree. Say what they are: --columns "
                "word,label,label for levels of spans, or word,labels for annotators."
            )
        return True
    return (
        not {tag[2:] for tag, _ in pairs}.isdisjoint(tag[2:] for tag in outer)
        and sum(bool(theirs[2:]) for _, theirs in pairs) >= _WITHIN * len(pairs)
        and not repeats
    )


def _entry(doc: Doc, n_levels: int, reading: Reading) -> Entry:
    """`doc` has the marks of each level under its number. A token is known if all levels say."""
    marks, where = Annotation(doc, DEFAULT_TASK).marks, origin_of(doc)
    spans = [Marked(mark.start, mark.end, mark.labels) for mark in marks if mark.kind == "span"]
    pass_ = Pass(where, spans, submitted=bool(spans), exhaustive=True)
    known = {str(level + 1): bytearray(len(doc.text)) for level in range(n_levels)}
    for mark in marks:
        if mark.kind != "tag" or mark.labels == ("O",):
            known[str(mark.by)][mark.start : mark.end] = b"\1" * (mark.end - mark.start)
        else:
            what = "Tags that give no whole span on their level, read as unknown"
            reading.notes.count(what, where)
    unknown = [token for token in doc if not all(each[token.idx] for each in known.values())]
    pass_.spans += [Marked(token.idx, token.idx + len(token), answer=IGNORE) for token in unknown]
    starts = [token.idx for token in doc if token.is_sent_start]
    words = [token.text for token in doc]
    return Entry(doc.text, [pass_], doc.user_data[META], sentences=starts, words=words)
