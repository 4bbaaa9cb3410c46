"""Comparing the spans that were predicted in Docs with the Docs' marks."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.kinds import BIO_TAG
from ...features.tokens import Tokens
from ...structures import SpanTags
from ..base import MarksByDoc
from ..counts import Counts, Verdict
from .constraints import SpanConstraints
from .scoring import SpanScorer

if TYPE_CHECKING:
    from .stage import SpanStage


def count_spans(stage: "SpanStage", *compared: Any) -> Counts:
    _, _, scorer, path = _on_common_tokens(stage, *compared)
    return scorer(path)


def span_verdicts(stage: "SpanStage", *compared: Any) -> list[Verdict]:
    tokens, tags, scorer, path = _on_common_tokens(stage, *compared)
    firsts, lasts, right, wrong, required = scorer.matches(path)
    missed = required[required[:, 2] == 0]
    names: list[tuple[str, ...]] = [(tags.column_classes[tag],) for tag in path[firsts].tolist()]
    names += map(scorer.labels_at, missed[:, 0].tolist())
    outcomes = np.select([right, wrong], ["right", "wrong"], "unjudged").tolist()
    outcomes += ["missed"] * len(missed)
    firsts, lasts = np.append(firsts, missed[:, 0]), np.append(lasts, missed[:, 1])
    positions = tokens.owners(firsts), tokens.starts[firsts], tokens.ends[lasts]
    return sorted(map(Verdict, *(column.tolist() for column in positions), names, outcomes))


def _on_common_tokens(
    stage: "SpanStage",
    references: Sequence[Doc],
    gold: MarksByDoc,
    predicted: MarksByDoc,
    labels: Iterable[str],
) -> tuple[Tokens, SpanTags, SpanScorer, np.ndarray]:
    """With tokens divided at every edge of either side, a span that the tokenizer makes impossible
    is missed, and not excused. The last result is the predicted tag of each.
    """
    predicted = [[mark for mark in found if mark.kind == stage.mark.name] for found in predicted]
    both = [[*marked, *found] for marked, found in zip(gold, predicted)]
    tokens = stage.tokens(references).cut([edges_of(marks) for marks in both])
    tags = stage.structure(stage.labels(chain.from_iterable(both)).union(labels))
    path, about_spans = np.zeros(len(tokens), dtype=np.int64), np.zeros(len(tokens), dtype=bool)
    for doc, (marked, found) in enumerate(zip(gold, predicted)):
        grid, offset = tokens.grid(doc), int(tokens.offsets[doc])
        for said in SpanConstraints(
            tags, grid, stage.as_spans(found, grid), doc, offset
        ).constraints:
            path[said.start : said.end] = list(map(min, said.label_sets))
        for mark in stage.as_spans(marked, grid):
            if mark.kind != BIO_TAG.name:
                touched = grid.touched(mark.start, mark.end)
                about_spans[offset + touched.start : offset + touched.stop] = True
    return (
        tokens,
        tags,
        SpanScorer(tags, stage.encode(tokens, gold, tags).evidence, about_spans),
        path,
    )


def edges_of(marks: Iterable[Mark]) -> list[int]:
    """The character offsets at which the marks begin or end."""
    parts = (
        part for mark in marks if not mark.traits.at_offset for part in mark.options or (mark,)
    )
    return [edge for part in parts for edge in (part.start, part.end, *(part.link or ()))]
