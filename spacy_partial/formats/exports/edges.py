"""Spans with an edge inside a token."""

from collections import defaultdict
from itertools import pairwise

import regex
from spacy.tokens import Doc

from ...problems import Grid
from ..base import Reading
from .passes import ACCEPT, IGNORE, REJECT, Entry, Marked

ALIGN = ("expand", "contract", "strict")

# Scripts in which a tokenizer for spaces finds whole clauses, or words with their particles
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\u3001-\u303f\u30fb\u30fc\uff01-\uff9f]"
)


def token_grid(doc: Doc) -> Grid:
    words = [token for token in doc if not token.is_space]
    return Grid([word.idx for word in words], [word.idx + len(word) for word in words])


def aligned_document(entry: Entry, reading: Reading) -> Doc:
    """Tokenise the text, and move the accepted spans' edges as --align says."""
    doc = reading.sentence(entry.words) if entry.words else reading.tokenize(entry.text)
    if not any(pass_.spans for pass_ in entry.passes):
        return doc
    grid = token_grid(doc)
    if cuts := _cuts(entry, grid, reading):
        doc = _divided(doc, sorted(cuts))
        grid = token_grid(doc)
    move_edges(entry, grid, reading)
    return doc


def move_edges(entry: Entry, grid: Grid, reading: Reading) -> None:
    rejected = {span[:2] for pass_ in entry.passes for span in pass_.spans if span.answer == REJECT}
    for pass_ in entry.passes:
        shared = _shared_tokens(pass_.spans, grid)
        for k, span in enumerate(pass_.spans):
            # To reject part of a token says nothing about the whole of it.
            if span.answer != ACCEPT or grid.exactly(span.start, span.end):
                continue
            touched = grid.touched(span.start, span.end)
            tokens = touched if reading.align in (None, "expand") else grid.within(*span[:2])
            if reading.align == "strict" or not tokens or {tokens[0], tokens[-1]} & shared:
                continue
            start, end = grid.starts[tokens[0]], grid.ends[tokens[-1]]
            if (start, end) not in rejected:
                pass_.spans[k] = span._replace(start=start, end=end)
                verb = "shrunk" if reading.align == "contract" else "grown"
                what = f"Spans with an edge inside a token, {verb} to whole tokens (--align)"
                reading.notes.count(what, pass_.where)


def _cuts(entry: Entry, grid: Grid, reading: Reading) -> set[int]:
    """Where text has no spaces, a person's edge is better than the tokenizer's."""
    cuts = set()
    for pass_ in entry.passes:
        for span in pass_.spans:
            inside = {
                edge
                for edge in span[:2]
                if grid.touched(edge, edge) and _UNSPACED.search(entry.text, edge - 1, edge + 1)
            }
            if inside and span.answer != IGNORE:
                cuts |= inside
                reading.notes.count(
                    "Spans in text without spaces, at whose edges a token was divided. Training "
                    "needs a tokenizer that divides there too: give the text's --lang (such as "
                    "zh or ja) here and to `config`",
                    pass_.where,
                )
    return cuts


def _divided(doc: Doc, cuts: list[int]) -> Doc:
    words: list[str] = []
    spaces: list[bool] = []
    cuts = cuts[::-1]
    for token in doc:
        edges, word = [0], token.text
        while cuts and cuts[-1] < token.idx + len(word):
            edges.append(cuts.pop() - token.idx)
        words += [word[start:end] for start, end in pairwise([*edges, len(word)])]
        spaces += [False] * (len(edges) - 1) + [bool(token.whitespace_)]
    return Doc(doc.vocab, words=words, spaces=spaces)


def _shared_tokens(spans: list[Marked], grid: Grid) -> set[int]:
    """The tokens in which one span ends and another begins. To grow both would lose one."""
    starts, ends = defaultdict(list), defaultdict(list)
    for span in spans:
        if span.answer == ACCEPT:
            tokens = grid.touched(span.start, span.end)
            starts[tokens[0]].append(span.start)
            ends[tokens[-1]].append(span.end)
    return {
        token for token in starts.keys() & ends.keys() if min(ends[token]) <= max(starts[token])
    }
