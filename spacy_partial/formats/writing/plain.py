"""What a document's marks say, in the terms that other tools have: spans, pairs and gaps."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.kinds import COMPLETE, OUTER, OUTSIDE, REJECT, RELATION, SPAN, TAG
from ...annotation.marks import BAR, by_precedence
from ...annotation.origin import META, RAW_TOKENS, origin_of
from ...tasks import Task
from ..base import Notes, trimmed
from ..exports.agreement import denies


class Labelled(NamedTuple):
    start: int
    end: int
    label: str


class Related(NamedTuple):
    """source, target: indices of spans."""

    source: int
    target: int
    label: str


@dataclass
class Plain:
    """One document.

    spans: those with one label, in the order of the text, the longer first.
    rest: the marks that say something less definite of spans, such as a label set or a tag.
    known: a 1 for each character that is in no span but those of `spans`.
    relations: None if they are not written. all_relations: no other pair is related.
    """

    doc: Doc
    text: str
    notes: Notes
    spans: list[Labelled] = field(default_factory=list)
    rest: list[Mark] = field(default_factory=list)
    known: bytearray = field(default_factory=bytearray)
    relations: list[Related] | None = None
    all_relations: bool = True

    def count(self, what: str, n: int = 1) -> None:
        self.notes.count(what, origin_of(self.doc), n)

    @cached_property
    def tokens(self) -> list[tuple[int, int]]:
        """The offsets of the words, which are divided wherever a span has an edge."""
        edges = {edge for span in self.spans for edge in span[:2]}
        tokens = []
        for token in self.doc:
            start, end = token.idx, token.idx + len(token)
            cuts = [k for k in range(start + 1, end) if k in edges]
            self.count("Tokens divided at the edge of a span", bool(cuts))
            pieces = zip([start, *cuts], [*cuts, end])
            tokens += [piece for piece in pieces if not self.text[slice(*piece)].isspace()]
        return tokens

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.tokens]

    @property
    def meta(self) -> dict[str, Any]:
        """The user's own strings and numbers."""
        items = self.doc.user_data.get(META, {}).items()
        plain = {key: value for key, value in items if isinstance(value, str | int | float)}
        return {key: value for key, value in plain.items() if key not in (RAW_TOKENS, "text")}

    @property
    def has_all_spans(self) -> bool:
        return all(known or character.isspace() for known, character in zip(self.known, self.text))

    @property
    def is_finished(self) -> bool:
        return self.has_all_spans and self.all_relations

    def finish(self) -> None:
        """Take whatever is unknown for outside."""
        self.known, self.all_relations = bytearray(b"\1" * len(self.text)), True


def tool_label(label: str) -> str:
    return label.replace(BAR, "|")


def plain_spans(
    doc: Doc, task: Task, marks: Sequence[Mark], labels: Collection[str], notes: Notes
) -> Plain:
    """`labels` are those of the corpus. A region that is complete for them all is complete."""
    plain = Plain(doc, doc.text, notes)
    plain.known = known = bytearray(len(plain.text))
    marks = _likely(marks, plain)
    definite = _standing([m for m in marks if _is_definite(m)], marks, task, plain)
    plain.spans = sorted(
        {Labelled(*trimmed(m.start, m.end, plain.text), m.labels[0]) for m in definite},
        key=lambda span: (span.start, -span.end, span.label),
    )
    blank = [mark for mark in marks if _is_blank(mark, labels)]
    said = {*definite, *blank}
    plain.rest = [m for m in marks if m not in said and not _is_definite(m)]
    _fill(known, (mark for mark in blank if mark.kind == OUTER.name), 1)
    _fill(known, definite, 0)  # an outer mark says nothing of what lies inside them
    _fill(known, (mark for mark in blank if mark.kind == COMPLETE.name), 1)
    _fill(known, (mark for mark in plain.rest if mark.traits.claims), 0)
    _fill(known, (mark for mark in blank if not mark.traits.exhaustive), 1)
    _fill(known, () if task.nests else definite, 1)
    return plain


def add_relations(plain: Plain, marks: Sequence[Mark]) -> None:
    numbers = {span[:2]: k for k, span in reversed(list(enumerate(plain.spans)))}
    marks, relations = _likely(marks, plain), set()
    first, last = trimmed(0, len(plain.text), plain.text)
    plain.all_relations = len(numbers) < 2 or any(
        mark.traits.exhaustive
        and is_likely(mark)
        and not (mark.labels or mark.link or mark.start > first or mark.end < last)
        for mark in marks
    )
    for mark in (mark for mark in marks if mark.kind == RELATION.name):
        source, target = numbers.get((mark.start, mark.end)), numbers.get(mark.link or (0, 0))
        if source is None or target is None:
            plain.count("Relations left out, since a span of theirs is not written")
        elif len(mark.labels) != 1 or not is_likely(mark):
            plain.count("Relations left out, since they are unlikely or have no single label")
            plain.all_relations = False
        else:
            relations.add(Related(source, target, mark.labels[0]))
    plain.relations = sorted(relations)
    if not plain.all_relations:
        what = "Marks left out that say which pairs are not related"
        plain.count(what, sum(mark.kind != RELATION.name for mark in marks))


def is_likely(mark: Mark) -> bool:
    return not mark.is_unsure or (mark.probability or 0) >= 0.5


def _likely(marks: Sequence[Mark], plain: Plain) -> list[Mark]:
    """An unlikely claim stays, since it makes its words unknown."""
    what = "Marks with a probability of a half or more, written as certain"
    plain.count(what, sum(mark.is_unsure and is_likely(mark) for mark in marks))
    kept = [mark for mark in marks if is_likely(mark) or mark.traits.claims]
    plain.count("Unlikely denials left out", len(marks) - len(kept))
    return list(dict.fromkeys(kept))


def _is_definite(mark: Mark) -> bool:
    return mark.kind == SPAN.name and len(mark.labels) == 1 and is_likely(mark)


def _is_blank(mark: Mark, labels: Collection[str]) -> bool:
    """Whether it says that its text is outside, wherever no other mark claims it."""
    if mark.kind == TAG.name:
        return mark.labels == ("O",) and is_likely(mark)
    is_region = mark.traits.exhaustive or mark.kind == OUTSIDE.name
    return is_region and (not mark.labels or set(labels) <= set(mark.labels))


def _standing(spans: list[Mark], marks: Sequence[Mark], task: Task, plain: Plain) -> list[Mark]:
    """Without the spans that give way in training: a list's to a person's marks, and so on."""
    kept, taken = [], bytearray(len(plain.text))
    top = min((mark.rank for mark in marks), default=0)
    denials = [mark for mark in marks if mark.traits.denies or mark.traits.exhaustive]
    for span in by_precedence(sorted(spans, key=lambda mark: -(mark.probability or 1))):
        is_inner = task.nests and 0 not in taken[span.start : span.end]
        overruled = span.rank > top and any(_overrules(mark, span, is_inner) for mark in denials)
        if not overruled and (task.nests or 1 not in taken[span.start : span.end]):
            kept.append(span)
            _fill(taken, [span], 1)
    stated = {span[:4] for span in kept}
    what = "Spans left out, since they give way to another mark"
    plain.count(what, sum(span[:4] not in stated for span in spans))
    return kept


def _overrules(denial: Mark, span: Mark, is_inner: bool) -> bool:
    if is_inner and denial.kind == OUTER.name:
        return False
    overlaps = denial.start < span.end and span.start < denial.end
    covers = denial[1:3] == span[1:3] if denial.kind == REJECT.name else overlaps
    return denial.rank < span.rank and covers and denies(denial.labels, span.labels)


def _fill(flags: bytearray, marks: Iterable[Mark], value: int) -> None:
    for mark in marks:
        flags[mark.start : mark.end] = bytes([value]) * (mark.end - mark.start)
