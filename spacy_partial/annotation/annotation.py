"""The public way to write and read marks."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby

from spacy.tokens import Doc, Span, SpanGroup, Token

from ..errors import InputError, quote
from ..registry import get_task
from .marks import IN_REVIEW, Mark, check_maker, check_mark, either, label_set, plain
from .storage import group_name, read_marks, to_spans

Labels = str | Iterable[str] | None
SpanOrToken = Span | Token


class Annotation:
    """Writes and reads the marks on `doc` for one task. Whatever no mark covers is unknown.

    The marks are stored in the Doc, so this object can be dropped and made again. New marks record
    `source`, the kind of annotator, and `by`, its name. Labels are one label, alternatives (`"A|B"`
    or a list), or None for any label.

    Examples:
        >>> import spacy
        >>> doc = spacy.blank("en")("The old ferry turned back")
        >>> marks = Annotation(doc, "chunk").span(doc[0:3], "NP").tag(doc[4], "B-PRT|B-ADVP").marks
        >>> [(mark.kind, mark.start, mark.end, mark.labels) for mark in marks]
        [('span', 0, 13, ('NP',)), ('tag', 21, 25, ('B-ADVP', 'B-PRT'))]
    """

    def __init__(self, doc: Doc, task: str, source: str = "person", by: str | None = None) -> None:
        get_task(task)
        if by is not None:
            check_maker(source, by)
        self.doc, self.task, self.source, self.by = doc, task, source, by

    @property
    def marks(self) -> list[Mark]:
        """The Doc's marks for this task, in the order in which they were added."""
        return read_marks(self.doc, self.task)

    def span(self, span: SpanOrToken, labels: Labels = None) -> "Annotation":
        """Exactly this span is an entity, or a chunk, with one of these labels."""
        return self.add([self._mark("span", span, labels)])

    def either(self, *spans: Span, labels: Labels = None) -> "Annotation":
        """One of these spans is right. Each keeps its own label, or else takes `labels`."""
        options = [
            self._mark("span", span, getattr(span, "label_", "") or labels) for span in spans
        ]
        return self.add([either(options, self.source)])

    def reject(
        self, span: SpanOrToken, labels: Labels = None, *, of: SpanOrToken | None = None
    ) -> "Annotation":
        """Exactly this span has none of these labels. A longer or shorter one may.

        Here and below, `of` makes the mark one about that predicate's arguments, or about the
        relations with that entity.
        """
        return self.add([self._mark("reject", span, labels, of)])

    def outside(
        self, span: SpanOrToken, labels: Labels = None, *, of: SpanOrToken | None = None
    ) -> "Annotation":
        """These tokens are in no span, or in none with these labels."""
        return self.add([self._mark("outside", span, labels, of)])

    def complete(
        self,
        region: Span | None = None,
        labels: Labels = None,
        *,
        of: SpanOrToken | None = None,
        outer: bool = False,
    ) -> "Annotation":
        """Every span with these labels is marked in this region, or in the whole Doc.

        With `outer`, that holds for the outermost spans, and what lies inside them is unknown.
        """
        region, kind = self.doc[:] if region is None else region, "outer" if outer else "complete"
        return self.add([self._mark(kind, region, labels, of)] if len(region) else [])

    def predicate(self, span: SpanOrToken, roleset: str | None = None) -> "Annotation":
        """This is a predicate, with this roleset if one is given."""
        return self.add([self._mark("predicate", span, roleset)])

    def role(
        self, predicate: SpanOrToken, argument: SpanOrToken, labels: Labels = None
    ) -> "Annotation":
        """This is an argument of the predicate, with one of these roles."""
        return self.add([self._mark("role", argument, labels, predicate)])

    def event(self, span: SpanOrToken) -> "Annotation":
        """This is an event."""
        return self.add([self._mark("event", span, None)])

    def relation(
        self, source: SpanOrToken, target: SpanOrToken, labels: Labels = None
    ) -> "Annotation":
        """The source, an event or an entity, stands in one of these relations to the target."""
        return self.add([self._mark("relation", source, labels, target)])

    def tag(self, token: Token, tags: Labels) -> "Annotation":
        """This token's tag is one of these. For chunks, they are BIO tags."""
        if not isinstance(token, Token):
            raise InputError(f"A tag belongs to one token. Pass doc[i], not {quote(token)}.")
        return self.add([self._mark("tag", token, tags)])

    def word(self, start: int, end: int) -> "Annotation":
        """These characters are one word: a boundary at each edge, and none inside."""
        return self.add([Mark("word", start, end, source=self.source)])

    def boundary(self, offset: int, present: bool = True) -> "Annotation":
        """There is a word boundary before this character, or there is none."""
        answer = ("yes" if present else "no",)
        return self.add([Mark("boundary", offset, offset + 1, answer, self.source)])

    def add(self, marks: Iterable[Mark]) -> "Annotation":
        """Store marks that are given by character offsets, all or none.

        Those with no name get ours, if we have one.
        """
        marks, doc = list(map(plain, marks)), self.doc
        if self.by:
            marks = [mark if mark.by else mark._replace(by=self.by) for mark in marks]
        if not marks:
            return self
        n_characters = doc[-1].idx + len(doc[-1].text_with_ws) if len(doc) else 0
        for mark in marks:
            check_mark(mark, self.task, n_characters)
        name = group_name(self.task)
        if name not in doc.spans:
            doc.spans[name] = SpanGroup(doc, name=name)
        doc.spans[name].extend(list(to_spans(doc, marks)))
        return self

    def clear(self) -> "Annotation":
        """Remove all the Doc's marks for this task."""
        self.doc.spans.pop(group_name(self.task), None)
        return self

    def merge(self, other: "Annotation") -> "Annotation":
        """Add another pass over the same text, whose tokens may differ."""
        text = self.doc.text.rstrip()
        if other.task != self.task or other.doc.text.rstrip() != text:
            raise InputError(
                f"Cannot merge {other.task} marks on {quote(other.doc.text)} into {self.task} "
                f"marks on {quote(text)}. Merge passes of one task over one text."
            )
        ours = self.marks
        theirs = [mark._replace(end=min(mark.end, len(text))) for mark in other.marks]
        theirs = [mark for mark in theirs if mark.start < mark.end]
        denied = [*_denials(ours, theirs), *_denials(theirs, ours)]
        known = set(ours)
        new = (mark for mark in dict.fromkeys(theirs + denied) if mark not in known)
        Annotation(self.doc, self.task).add(new)
        return self

    def _mark(
        self, kind: str, where: SpanOrToken, labels: Labels, link: SpanOrToken | None = None
    ) -> Mark:
        linked = None if link is None else self._offsets(link)
        return Mark(kind, *self._offsets(where), label_set(labels), self.source, link=linked)

    def _offsets(self, where: SpanOrToken) -> tuple[int, int]:
        if not isinstance(where, Span | Token) or (
            where.doc is not self.doc and where.doc.text != self.doc.text
        ):
            raise InputError(f"{quote(where)} is no part of this Doc. Pass a slice, as doc[0:2].")
        span = where.doc[where.i : where.i + 1] if isinstance(where, Token) else where
        return span.start_char, span.end_char


def _denials(one_pass: list[Mark], other_pass: list[Mark]) -> Iterator[Mark]:
    """What `one_pass` says by leaving text unmarked, wherever `other_pass` marks that text.

    Without these `outside` marks, the other pass would fill a complete region's gaps, and a
    disagreement would pass unseen. Names and reviews keep a disagreement visible without them.
    """
    one_pass, other_pass = (
        [mark for mark in marks if not mark.by and mark.chosen != IN_REVIEW]
        for marks in (one_pass, other_pass)
    )
    regions = [mark for mark in one_pass if mark.traits.exhaustive]
    ours, theirs = _claimed(one_pass), _claimed(other_pass)
    for link in {region.link for region in regions}:
        disputed = sorted(_characters(theirs[link]) - _characters(ours[link]))
        for region in (region for region in regions if region.link == link):
            inside = disputed[
                bisect_left(disputed, region.start) : bisect_left(disputed, region.end)
            ]
            for _, run in groupby(enumerate(inside), key=lambda pair: pair[1] - pair[0]):
                offsets = [offset for _, offset in run]
                yield region._replace(kind="outside", start=offsets[0], end=offsets[-1] + 1)


def _claimed(marks: list[Mark]) -> dict[tuple[int, int] | None, list[tuple[int, int]]]:
    """Where marks may put each predicate's arguments and, under None, any other span."""
    claimed = defaultdict(list)
    for mark in marks:
        # Even a denial presupposes the predicate that it links to.
        for link, start, end in mark.stretches()[not mark.traits.claims :]:
            claimed[link].append((start, end))
    return claimed


def _characters(stretches: list[tuple[int, int]]) -> set[int]:
    return {offset for start, end in stretches for offset in range(start, end)}
