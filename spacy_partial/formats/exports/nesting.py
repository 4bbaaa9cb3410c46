"""One maker's passes over a text, as marks of spans that may overlap."""

from collections import defaultdict

from ...annotation import Mark
from ..base import Reading
from .agreement import complete_regions, cover, denies, united
from .passes import ACCEPT, IGNORE, REJECT, Entry

Labels = tuple[str, ...]


def nested_marks(entry: Entry, end: int, reading: Reading) -> list[Mark]:
    """Every span stays, and one with two labels is two marks. The text's words end at `end`."""
    said: dict[tuple[int, int], dict[int, set[Labels]]] = defaultdict(dict)
    for k, pass_ in enumerate(entry.passes):
        for span in (span for span in pass_.spans if span.answer == ACCEPT):
            known = said[span[:2]].setdefault(k, set())
            each: set[Labels] = {(label,) for label in span.labels} or {()}
            reading.notes.count("Spans that repeat another", pass_.where, each <= known)
            known |= each
    complete = {k: p.labels for k, p in enumerate(entry.passes) if p.is_complete(reading.unmarked)}
    marks = []
    for extent in sorted(said, key=lambda extent: (extent[0], -extent[1])):
        given = set().union(*said[extent].values())
        for labels in sorted(given - {()}) or [()]:
            agreeing = {k for k, each in said[extent].items() if labels in each or () in each}
            voters = agreeing | {k for k, sought in complete.items() if denies(sought, labels)}
            share = len(agreeing) / len(voters)
            what = "Spans that another annotator left unmarked, which get a probability"
            reading.notes.count(what, entry.passes[0].where, share < 1)
            marks.append(Mark("span", *extent, labels, probability=share if share < 1 else None))
    marks += united(entry, REJECT, reading)
    unsure = (span for pass_ in entry.passes for span in pass_.spans if span.answer == IGNORE)
    holes = bytes(cover(unsure, len(entry.text)))
    return marks + complete_regions(entry, holes[:end], reading)
