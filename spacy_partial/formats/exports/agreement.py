"""One maker's passes over a text, as marks that can all be true."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from spacy.util import filter_spans

from ...annotation import Mark
from ...annotation.marks import either
from ...problems import Grid
from ..base import Reading
from .passes import ACCEPT, IGNORE, REJECT, Entry, Marked, Pass

OVERLAPS = ("longest", "either")


def drop_reversals(entry: Entry, reading: Reading) -> None:
    """A span that is both accepted and rejected becomes unknown."""
    said = defaultdict(set)
    for pass_ in entry.passes:
        for span in pass_.spans:
            said[span.start, span.end, span.answer].add(span.labels)

    def reversed_(span: Marked) -> bool:
        if span.answer == REJECT:
            return any(denies(span.labels, labels) for labels in said.get((*span[:2], ACCEPT), ()))
        denials = said.get((*span[:2], REJECT), ()) if span.answer == ACCEPT else ()
        return any(denies(labels, span.labels) for labels in denials)

    for pass_ in entry.passes:
        for k, span in enumerate(pass_.spans):
            if reversed_(span):
                what = "Answers left out, since their span is both accepted and rejected"
                reading.notes.count(what, pass_.where)
                pass_.spans[k] = span._replace(answer=IGNORE)


def agreed_marks(entry: Entry, grid: Grid, reading: Reading) -> list[Mark]:
    where, length = entry.passes[0].where, len(entry.text)
    spans = united(entry, ACCEPT, reading)
    unsure = [span for pass_ in entry.passes for span in pass_.spans if span.answer == IGNORE]
    if reading.overlaps == "either":
        claims = [group[0] if len(group) == 1 else either(group) for group in _overlapping(spans)]
        options = {option for claim in claims for option in claim.options}
        reading.notes.count("Overlapping spans that became alternatives", where, len(options))
    else:
        claims = filter_spans(spans)  # type: ignore[arg-type, assignment]
        what = "Spans left out, since they overlap a longer one (see --overlaps)"
        for span in sorted(set(spans) - set(claims)):
            reading.notes.count(what, f"{where}, {span.describe(entry.text)}")
    reading.left_out.inner_spans |= claims != spans or any(map(_has_two_labels, entry.passes))

    complete = [pass_ for pass_ in entry.passes if pass_.is_complete(reading.unmarked)]
    covers = [(p.labels, cover(_claimed(p), length)) for p in complete] if claims else []
    marks, doubted = [], []
    for claim in claims:
        labels = [option.labels for option in claim.options or (claim,)]
        if any(
            1 not in covered[claim.start : claim.end] and all(denies(sought, x) for x in labels)
            for sought, covered in covers
        ):
            doubted.append(claim)
            what = "Spans that another annotator left unmarked, whose tokens may also be O"
            reading.notes.count(what, where)
        else:
            marks.append(claim)
    marks += [*_optional(doubted, marks, grid), *united(entry, REJECT, reading)]
    if complete:
        # What a span that gave way covers beyond the others is not known to be outside.
        taken = cover((m for m in marks if m.kind != "reject"), length)
        holes = bytes(a > b for a, b in zip(cover([*spans, *unsure], length), taken))
        marks += complete_regions(entry, holes[: grid.ends[-1] if grid.ends else 0], reading)
    return marks


def complete_regions(entry: Entry, holes: bytes, reading: Reading) -> list[Mark]:
    """`holes` has a 1 for each character that is unknown, however complete the passes are."""
    sets = [pass_.labels for pass_ in entry.passes if pass_.is_complete(reading.unmarked)]
    looked_for = tuple(sorted(set().union(*sets))) if all(sets) else ()
    runs = (run.span() for run in re.finditer(rb"\0+", holes if sets else b""))
    return [Mark("complete", *run, looked_for) for run in runs if entry.text[slice(*run)].strip()]


def excuse_absent(entry: Entry, reading: Reading) -> None:
    """doccano lists every text for every member. An empty one is no vote against another's work."""
    if any(pass_.submitted for pass_ in entry.passes):
        for pass_ in entry.passes:
            idle = not (pass_.submitted or pass_.spans or pass_.labels)
            if idle and pass_.is_complete(reading.unmarked):
                what = "Empty copies of an annotated text, taken as not yet seen"
                reading.notes.count(what, pass_.where)
                pass_.skipped = True


def _has_two_labels(pass_: Pass) -> bool:
    spans = [span for span in pass_.spans if span.answer == ACCEPT and span.labels]
    labelled = {(*span[:2], label) for span in spans for label in span.labels}
    return len(labelled) > len({span[:2] for span in spans})


def denies(denied: tuple[str, ...], labels: tuple[str, ...]) -> bool:
    return not denied or bool(labels and set(labels) <= set(denied))


def _claimed(pass_: Pass) -> Iterator[Marked]:
    return (span for span in pass_.spans if span.answer != REJECT)


def cover(spans: Iterable[Mark | Marked], length: int) -> bytearray:
    covered = bytearray(length)
    for span in spans:
        covered[span.start : span.end] = b"\1" * (span.end - span.start)
    return covered


def united(entry: Entry, answer: str, reading: Reading) -> list[Mark]:
    """A mark for each stretch that has this answer, with all the labels that it was given."""
    labels: dict[tuple[int, int], set[str]] = {}
    for pass_ in entry.passes:
        for span in pass_.spans:
            if span.answer == answer:
                known = labels.get(span[:2])
                if known is not None:
                    new = known and not known.issuperset(span.labels)
                    what = "add a label to a set" if new else "repeat another"
                    reading.notes.count(f"Spans that {what}", pass_.where)
                labels.setdefault(span[:2], set()).update(span.labels)
    kind = "span" if answer == ACCEPT else "reject"
    return [Mark(kind, *extent, tuple(sorted(names))) for extent, names in sorted(labels.items())]


def _overlapping(spans: list[Mark]) -> Iterator[list[Mark]]:
    """Each largest group of sorted spans that share a character.

    One of each group can always be chosen. So a span may give way to two that lie within it.
    """
    group: list[Mark] = []
    for span in spans:
        if any(other.end <= span.start for other in group):
            yield group
        group = [*(other for other in group if other.end > span.start), span]
    if group:
        yield group


def _optional(doubted: list[Mark], certain: list[Mark], grid: Grid) -> Iterator[Mark]:
    """Tags that allow these spans, or none."""
    tags = defaultdict(set)
    for span in (option for claim in doubted for option in claim.options or (claim,)):
        for k, token in enumerate(grid.touched(span.start, span.end)):
            prefix = "I" if k else "B"
            tags[token].update([f"{prefix}-{label}" for label in span.labels] or [prefix])
    taken = {token for mark in certain for token in grid.touched(mark.start, mark.end)}
    for token in sorted(tags.keys() - taken):
        yield Mark("tag", grid.starts[token], grid.ends[token], (*sorted(tags[token]), "O"))
