"""Dividing long training documents without losing a mark."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span

from ...annotation import Annotation, set_origin
from ...annotation.origin import origin_of
from ...features.tokens import Tokens
from ...tasks import Task

_ATTRIBUTES: list[Any] = [
    *("HEAD", "DEP", "SENT_START", "NORM", "LEMMA", "TAG", "POS", "MORPH"),
    *("ENT_IOB", "ENT_TYPE", "ENT_ID", "ENT_KB_ID"),
]


def divide(doc: Doc, tasks: Sequence[Task], max_length: int) -> list[Doc]:
    """Pieces of about `max_length` tokens, cut at sentence ends that no mark crosses."""
    if len(doc) <= max_length:
        return [doc]
    marks = {task: task.marks(doc) for task in tasks}
    text_length = len(doc.text)
    crossed = np.zeros(text_length + 1, dtype=bool)
    for mark in (mark for task_marks in marks.values() for mark in task_marks):
        continues = mark.kind == "tag" and any(tag[0] in "IL" for tag in mark.labels)
        edges = [*(() if mark.traits.divisible else (mark.start, mark.end)), *(mark.link or ())]
        if edges:
            crossed[min(edges) + (not continues) : max(edges)] = True
    tokens = Tokens([doc])
    openers = set(tokens.starts[tokens.opens_passage & ~crossed[tokens.starts]].tolist())
    cuts = [0]
    for token in doc:
        if token.idx in openers and token.ent_iob_ != "I" and token.i - cuts[-1] >= max_length:
            cuts.append(token.i)
    if len(cuts) == 1:
        return [doc]

    array = doc.to_array(_ATTRIBUTES)
    pieces = [_as_doc(doc[start:end], array) for start, end in pairwise([*cuts, len(doc)])]
    limits = [*(doc[cut].idx for cut in cuts), text_length]
    for task, task_marks in marks.items():
        by_piece: list[list] = [[] for _ in pieces]
        for mark in task_marks:
            start, end = mark.link or (mark.start, mark.end)
            for k in range(bisect_right(limits, start) - 1, bisect_right(limits, end - 1)):
                part = mark._replace(
                    start=max(mark.start, limits[k]), end=min(mark.end, limits[k + 1])
                )
                by_piece[k] += [part.shifted(-limits[k])] if part.start < part.end else []
        for piece, parts in zip(pieces, by_piece):
            if not parts:  # or its tokens and tags would pass for gold
                task.hide(piece)
            Annotation(piece, task.name).add(parts)
    for piece, start in zip(pieces, limits):
        piece.has_unknown_spaces = doc.has_unknown_spaces
        set_origin(piece, f"{origin_of(doc)}, counting from character {start}")
    return pieces


def _as_doc(span: Span, array: np.ndarray) -> Doc:
    """`span.as_doc`, which would read the whole Doc's entities again for every piece."""
    words, spaces = [token.text for token in span], [bool(token.whitespace_) for token in span]
    rows: Any = array[span.start : span.end].copy()
    heads = np.arange(len(rows)) + rows[:, 0].view(np.int64)
    roots: dict[int, int] = {}
    # A token whose head was cut off hangs from its highest ancestor here, or else from a new root.
    for k in np.flatnonzero((heads < 0) | (heads >= len(rows))).tolist():
        ancestors = [token.i - span.start for token in span[k].ancestors]
        inside = [ancestor for ancestor in ancestors if 0 <= ancestor < len(rows)]
        heads[k] = inside[-1] if inside else roots.setdefault(ancestors[-1], k)
        rows[k, 1] = span.vocab.strings.add("dep")
    rows[:, 0] = (heads - np.arange(len(rows))).view(np.uint64)
    return Doc(span.vocab, words=words, spaces=spaces).from_array(_ATTRIBUTES, rows)
