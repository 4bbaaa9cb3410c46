"""Finding out what a tool's offsets count, and turning them into offsets of characters."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import regex

from ...errors import InputError, quote
from ..base import Reading, trimmed
from .passes import ACCEPT, IGNORE, REJECT, Entry, Marked, Pass

OFFSETS = ("characters", "utf-16", "graphemes")

# Before Unicode 15.1, a cluster ended after a virama, and so a conjunct counted as several.
_GRAPHEMES = {
    "grapheme clusters": regex.compile(r"\r|\X"),
    "grapheme clusters, with conjuncts divided": regex.compile(
        r"\r|\p{L}\p{M}*\p{ccc=9}[\u200c\u200d]?(?=\p{L})|\X"
    ),
}
_IN_WORD = regex.compile(r"[\p{L}\p{N}\p{M}]{2}|.\p{M}")
_TOKEN = regex.compile(r"\w+|\S")
_CLEAN = 4  # the fit of a span with both edges at those of words
_LF, _CR = 10, 13


class _Counting(NamedTuple):
    """name: how it differs from counting characters. starts: the tool's offset of each one."""

    name: str
    starts: np.ndarray | None

    def place(self, span: Marked, length: int) -> list[tuple[int, int]] | None:
        """The span's fragments in characters, or None if it can be nowhere in the text."""
        edges = [span.start, span.end, *(edge for piece in span.further for edge in piece)]
        if not all(0 <= edge <= 4 * length + 1 for edge in edges):
            return None
        if self.starts is not None:
            found = np.minimum(np.searchsorted(self.starts, edges), length)
            if self.starts[found].tolist() != edges:
                return None
            edges = found.tolist()
        pieces = list(zip(edges[::2], edges[1::2]))
        return pieces if all(start <= end <= length for start, end in pieces) else None


def place_spans(entries: Sequence[Entry], reading: Reading) -> None:
    """Give the spans of one file checked offsets of characters, with no whitespace at the edges.

    A pass has the counting under which its spans have their own text, or else end where words
    do. If that leaves a choice, the rest of the file decides.
    """
    _include_last_characters(entries, reading)
    if not reading.offsets:
        _refuse_token_numbers(entries)
    fitting, votes = [], Counter[str]()
    graphemes = _graphemes_counted(entries, reading.offsets)
    for entry in entries:
        for pass_ in entry.passes:
            if pass_.spans:
                countings = list(_countings(entry, reading.offsets, graphemes))
                best = _best(countings, entry.text, pass_.spans)
                votes.update(counting.name for counting in best if len(best) < len(countings))
                fitting.append((entry.text, pass_, best))
    for text, pass_, best in fitting:
        counting = max(best, key=lambda counting: votes[counting.name])
        fragments = [counting.place(span, len(text)) for span in pass_.spans]
        rivals = (c for c in best if c is not counting and votes[c.name] == votes[counting.name])
        if any([c.place(span, len(text)) for span in pass_.spans] != fragments for c in rivals):
            what = "Texts whose offsets fit several ways of counting, and were read as characters"
            reading.notes.count(f"{what} (see --offsets)", pass_.where)
        elif counting.name:
            reading.notes.count(f"Texts whose offsets count {counting.name}", pass_.where)
        pass_.spans = [
            part
            for span, pieces in zip(pass_.spans, fragments)
            for part in _checked(span, pieces, text, pass_, reading)
        ]


def _include_last_characters(entries: Sequence[Entry], reading: Reading) -> None:
    """Some scripts let `end` point at the last character. The spans' own texts prove it."""
    passes = [(entry.text, pass_) for entry in entries for pass_ in entry.passes if pass_.spans]
    if all(
        s.text == text[s.start : s.end + 1] != text[s.start : s.end] and not s.further
        for text, p in passes
        for s in p.spans
    ):
        for _, pass_ in passes:
            pass_.spans = [span._replace(end=span.end + 1) for span in pass_.spans]
            reading.notes.count("Texts whose offsets include a span's last character", pass_.where)


def _refuse_token_numbers(entries: Sequence[Entry]) -> None:
    """Read as characters, they would all mark bits of a text's first words."""
    ragged, n_spans = [], 0
    for entry in (entry for entry in entries if any(pass_.spans for pass_ in entry.passes)):
        n_tokens = len(_TOKEN.findall(entry.text))
        for pass_, span in ((p, span) for p in entry.passes for span in p.spans):
            if entry.words or span.text is not None or not 0 <= span.start <= span.end <= n_tokens:
                return
            n_spans += 1
            if _fit(span, [span[:2]], entry.text) < _CLEAN:
                ragged.append(f"{pass_.where}: {_mismatch(span, entry.text)}")
    if 2 * len(ragged) > n_spans > 1:
        raise InputError(
            f"{ragged[0]}, and the file's offsets seem to count tokens. If so, write it as "
            "--format gliner or spert, which do. If they count characters, add --offsets "
            "characters."
        )


def _graphemes_counted(entries: Sequence[Entry], offsets: str | None) -> str | None:
    """This is a setting of a whole project, so it has to fit the whole file better."""
    if offsets not in (None, "graphemes"):
        return None
    scores = dict.fromkeys([*([] if offsets else [None]), *_GRAPHEMES], 0)
    for entry in entries:
        spans = [span for pass_ in entry.passes for span in pass_.spans]
        if spans and (offsets or entry.graphemes) and not entry.text.isascii():
            for name in scores:
                countings = _countings(entry, offsets, name)
                scores[name] += max(_score(each, entry.text, spans) for each in countings)
    return max(scores, key=scores.__getitem__)


def _countings(entry: Entry, offsets: str | None, graphemes: str | None) -> Iterator[_Counting]:
    """Those that differ for this text, the plainest first."""
    codes = np.frombuffer(entry.text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    none = np.zeros(len(codes), dtype=np.int8)
    units: dict[str, np.ndarray] = {"": none}
    line_ends, leads = dict(units), {"": 0}
    if graphemes:
        joined = none - 1  # a cluster's width is at its last character
        joined[[found.end() - 1 for found in _GRAPHEMES[graphemes].finditer(entry.text)]] = 0
        units = {graphemes: joined} if joined.any() else units
    elif offsets != "characters" and (wide := codes > 0xFFFF).any():
        units = {**({} if offsets else units), "UTF-16 units": wide}
    if offsets in (None, "graphemes") and "\r\n" in entry.text:
        line_ends["CRLF as one"] = none - np.append((codes[:-1] == _CR) & (codes[1:] == _LF), False)
    if entry.saved is not None and "\n" in entry.text:
        line_ends["line ends as two"] = codes == _LF
        # A file may mix its line ends.
        saved = entry.saved.removeprefix("\ufeff").replace("\r\n", "\0")
        doubled = np.frombuffer(saved.encode("utf-32-le"), dtype=np.uint32) == 0
        if doubled.any() and len(doubled) == len(codes):
            line_ends["CRLF as two"] = doubled
    if entry.saved is not None and entry.saved.startswith("\ufeff"):
        leads["the byte order mark"] = 1
    for unit, line_end, lead in product(units, line_ends, leads):
        name = " and ".join(filter(None, [unit, line_end, lead]))
        widths = 1 + none + units[unit] + line_ends[line_end]
        yield _Counting(name, np.cumsum(np.append(leads[lead], widths)) if name else None)


def _best(countings: list[_Counting], text: str, spans: list[Marked]) -> list[_Counting]:
    if len(countings) == 1:
        return countings
    scores = [_score(counting, text, spans) for counting in countings]
    return [counting for counting, score in zip(countings, scores) if score == max(scores)]


def _score(counting: _Counting, text: str, spans: list[Marked]) -> int:
    return sum(_fit(span, counting.place(span, len(text)), text) for span in spans)


def _fit(span: Marked, pieces: list[tuple[int, int]] | None, text: str) -> int:
    if pieces is None or not _agrees(span, pieces, text):
        return -100
    start, end = trimmed(pieces[0][0], pieces[-1][1], text)
    if start == end:
        return 0
    clean = sum(not (k and _IN_WORD.fullmatch(text[k - 1 : k + 1])) for k in (start, end))
    return 2 * clean + ((start, end) == (pieces[0][0], pieces[-1][1]))


def _agrees(span: Marked, pieces: list[tuple[int, int]], text: str) -> bool:
    """Tools write a line break in a span as a space, or as a backslash and an n."""
    if span.text is None:
        return True
    covered = " ".join(text[start:end] for start, end in pieces).split()
    return covered in (span.text.split(), span.text.replace("\\n", " ").replace("\\r", " ").split())


def _checked(
    span: Marked, pieces: list[tuple[int, int]] | None, text: str, pass_: Pass, reading: Reading
) -> list[Marked]:
    count = reading.notes.count
    if pieces is None or not _agrees(span, pieces, text):
        if not reading.drop_contradictions:
            raise InputError(
                f"{pass_.where}: {_mismatch(span, text)}. Was the text changed after it was "
                "annotated? Correct it, or leave such spans out with --drop-contradictions."
            )
        count("Spans left out, since their offsets do not fit the text", pass_.where)
        pass_.skipped = True  # the span is somewhere, so the rest is not outside
        return []
    pieces.sort()
    if any(text[end:start].strip() for (_, end), (start, _) in pairwise(pieces)):
        count("Discontinuous spans, kept in meta, whose words are unknown", pass_.where)
        if span.answer == ACCEPT:
            (start, end), *further = pieces
            pass_.discontinuous.append(span._replace(start=start, end=end, further=(*further,)))
        return [Marked(start, end, answer=IGNORE) for start, end in pieces if start < end]
    whole = pieces[0][0], max(end for _, end in pieces)
    start, end = trimmed(*whole, text)
    if start == end:
        count("Spans left out, since they are empty or all whitespace", pass_.where)
        return []
    if span.labels == ("O",):
        count("Spans left out, since their label is O", pass_.where)
        return []
    if (start, end) != whole:
        count("Spans trimmed of whitespace at an edge", pass_.where)
    if span.answer == ACCEPT and span.labels == ("-",):
        count("Spans with spaCy's label -, whose words are unknown", pass_.where)
        return [Marked(start, end, answer=IGNORE)]
    if span.answer == ACCEPT and (denied := re.fullmatch(r"!(\w[^|]*)", "|".join(span.labels))):
        count("Spans with a label such as !PER, read as rejections", pass_.where)
        return [Marked(start, end, (denied[1],), None, REJECT)]
    return [Marked(start, end, span.labels, None, span.answer, id=span.id)]


def _mismatch(span: Marked, text: str) -> str:
    offsets = f"the offsets {span.start}-{span.end}"
    if not 0 <= span.start <= span.end <= len(text):
        return f"{offsets} mark no part of the text, which has {len(text):,} characters"
    covered = quote(text[span.start : span.end])
    stated = "" if span.text is None else f", but the span's text is {quote(span.text)}"
    return f"{offsets} cover {covered}{stated}"
