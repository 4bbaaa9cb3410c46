"""Span groups that follow their text when a later component merges or splits tokens.

spaCy's own keep their token numbers, and so come to cover other words.
"""

import warnings
from collections.abc import Iterator
from typing import Any

from spacy.tokens import Doc, Span, SpanGroup

from ..annotation.storage import from_spans, to_spans
from ..spacy_internals import span_fields
from .predictions import SCORES, forget


class FollowingGroup(SpanGroup):
    """It catches up whenever it is read. A span that no longer lies on token edges is dropped."""

    __slots__ = ("_is_edited", "_n_tokens")

    def __init__(self, doc: Doc, name: str, attrs: dict[str, Any], spans: list[Span]) -> None:
        super().__init__(doc, name=name, attrs=attrs, spans=spans)
        self._n_tokens, self._is_edited = len(doc), False

    @property
    def is_as_recorded(self) -> bool:
        """Whether no span has been added, replaced or deleted since it was written."""
        return not self._is_edited and len(self) == len(self.attrs.get(SCORES, ()))

    def __setitem__(self, index: int, span: Span) -> None:
        self._follow()
        self._is_edited = True
        super().__setitem__(index, span)  # type: ignore[misc]

    def __delitem__(self, index: int) -> None:
        self._follow()
        self._is_edited = True
        super().__delitem__(index)  # type: ignore[misc]

    def __len__(self) -> int:
        self._follow()
        return super().__len__()

    def __iter__(self) -> Iterator[Span]:
        self._follow()
        return map(super().__getitem__, range(super().__len__()))

    def __getitem__(self, index: int) -> Span:
        self._follow()
        return super().__getitem__(index)

    def to_bytes(self) -> bytes:
        self._follow()
        return super().to_bytes()

    def _follow(self) -> None:
        try:
            doc = self.doc
        except RuntimeError:  # it is gone, as in `len(nlp(text).spans[key])`
            return
        if len(doc) != self._n_tokens:
            self._n_tokens = len(doc)
            spans, attrs = self._placed(doc), self.attrs
            # spaCy has no other way to empty a group.
            self.from_bytes(SpanGroup(doc, name=self.name, spans=spans).to_bytes())
            self.attrs = attrs

    def _placed(self, doc: Doc) -> list[Span]:
        fields = span_fields(self)
        spans = [doc.char_span(*each) for each in fields]
        if lost := {each[:3] for each, span in zip(fields, spans) if span is None}:
            warnings.warn(
                f"Spans were dropped from doc.spans[{self.name!r}], since tokens were merged "
                "across their edges. Put whatever retokenises before the component that finds "
                "them.",
                stacklevel=1,
            )
            forget(self, lost)
            if SCORES in self.attrs:
                scores = self.attrs[SCORES]
                scores[:] = [score for score, span in zip(scores, spans) if span is not None]
        return [span for span in spans if span is not None]


class FollowingMarks(FollowingGroup):
    """A mark's span says where inside its tokens the mark lies, so none is dropped."""

    __slots__ = ()

    def _placed(self, doc: Doc) -> list[Span]:
        return list(to_spans(doc, from_spans(self)))
