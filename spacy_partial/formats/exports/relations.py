"""Relations between a tool's spans, as marks."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from ...annotation import Mark
from ...annotation.kinds import COMPLETE, REJECT, RELATION, SPAN
from ...errors import InputError, quote
from ..base import Reading
from .passes import ACCEPT, Entry, Link, Pass

Extent = tuple[int, int]
NO_RELATION = ("O",)  # the label of a pair that was looked at, and is not related


def check_links(pass_: Pass, reading: Reading) -> None:
    """Before any span is left out, each end of a relation must be one of the file's."""
    links = pass_.links or []
    if not reading.relation_task:
        reading.notes.count("Relations left out", pass_.where, len(links))
        reading.left_out.relations |= bool(links)
        return
    reading.notes.count("Relations in the export", pass_.where, len(links))
    ids = {span.id for span in pass_.spans} - {None}
    for link in links:
        if missing := [end for end in link[:2] if end not in ids]:
            if not reading.drop_contradictions:
                raise InputError(
                    f"{pass_.where}: the relation {quote('|'.join(link.labels))} joins "
                    f"{quote(missing[0])}, which is no span of this text. Correct it, or leave "
                    "such relations out with --drop-contradictions."
                )
            pass_.skipped = True


def relation_marks(entry: Entry, spans: Sequence[Mark], end: int, reading: Reading) -> list[Mark]:
    """What one maker's passes say of the pairs of `spans`, in a text whose words end at `end`."""
    entities = {(mark.start, mark.end) for mark in spans if mark.kind == SPAN.name}
    passes = [pass_ for pass_ in entry.passes if pass_.links is not None]
    said: dict[tuple[Extent, Extent], dict[int, set[str]]] = defaultdict(dict)
    lost = False
    for k, pass_ in enumerate(passes):
        for link, source, target in _placed(pass_, reading):
            if source == target:
                reading.notes.count("Relations of a span to itself left out", pass_.where)
            elif source in entities and target in entities:
                said[source, target].setdefault(k, set()).update(link.labels)
            else:
                lost = True
                what = "Relations left out, since a span of theirs overlaps another or is in doubt"
                reading.notes.count(what, pass_.where)
    complete = {
        k
        for k, pass_ in enumerate(passes)
        if pass_.is_complete(reading.unmarked) and not pass_.some_links
    }
    marks = [_mark(*pair, said[pair], complete, entry, reading) for pair in sorted(said)]
    # An alternative that turns out to be the entity may have had the relation that was lost.
    in_doubt = lost and any(mark.traits.claims and mark.kind != SPAN.name for mark in spans)
    if complete and end and not in_doubt:
        marks.append(Mark(COMPLETE.name, 0, end))
    return marks


def _mark(
    source: Extent,
    target: Extent,
    by_pass: dict[int, set[str]],
    complete: set[int],
    entry: Entry,
    reading: Reading,
) -> Mark:
    where = entry.passes[0].where
    agreeing = [labels for labels in by_pass.values() if labels != {*NO_RELATION}]
    if not agreeing:
        return Mark(REJECT.name, *source, link=target)
    labels = tuple(sorted(set().union(*agreeing) - {*NO_RELATION}))
    what = "Pairs with several labels, which became a set"
    reading.notes.count(what, where, len(labels) > 1)
    share = len(agreeing) / len(complete | by_pass.keys())
    what = "Relations that another annotator left unmarked, which get a probability"
    reading.notes.count(what, where, share < 1)
    probability = share if share < 1 else None
    return Mark(RELATION.name, *source, labels, probability=probability, link=target)


def _placed(pass_: Pass, reading: Reading) -> Iterator[tuple[Link, Extent, Extent]]:
    extents = {span.id: span[:2] for span in pass_.spans if span.answer == ACCEPT}
    extents.pop(None, None)
    divided = {span.id for span in pass_.discontinuous}
    seen = set()
    for link in pass_.links or ():
        if link.source in extents and link.target in extents:
            placed = extents[link.source], extents[link.target]
            reading.notes.count(
                "Relations that repeat another", pass_.where, (placed, link.labels) in seen
            )
            seen.add((placed, link.labels))
            yield link, *placed
        elif {link.source, link.target} <= extents.keys() | divided:
            what = "Relations of a discontinuous span, which are kept in meta and not learned"
            reading.notes.count(what, pass_.where)
        else:
            reading.notes.count("Relations left out with a span of theirs", pass_.where)


def discontinuous(entry: Entry, reading: Reading) -> dict[str, list[dict[str, Any]]]:
    """For a Doc's meta: the spans in several pieces and their relations, which no mark can hold."""
    spans, relations = [], []
    for pass_ in (pass_ for pass_ in entry.passes if pass_.discontinuous):
        maker = {"by": pass_.by} if pass_.by else {}
        pieces: dict[Hashable, list[list[int]]] = {
            span.id: [list(span[:2])] for span in pass_.spans if span.answer == ACCEPT
        }
        for span in pass_.discontinuous:
            pieces[span.id] = [list(piece) for piece in (span[:2], *span.further)]
            spans.append({"pieces": pieces[span.id], "label": "|".join(span.labels), **maker})
        for link in (pass_.links or ()) if reading.relation_task else ():
            source, target = pieces.get(link.source), pieces.get(link.target)
            if source and target and len(source) + len(target) > 2:
                label = "|".join(link.labels)
                relations.append({"source": source, "target": target, "label": label, **maker})
    return {key: items for key, items in (("spans", spans), ("relations", relations)) if items}
