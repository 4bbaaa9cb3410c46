"""Telling the user which marks were not used."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from spacy.tokens import Doc

from ..annotation.origin import origin_of
from ..problems import Skipped
from .constraints import OVERRIDDEN

_EXAMPLES = 3
_CONTEXT = 30  # characters on each side
_LONGEST = 80  # of a stretch that is shown whole


class SkippedMarks:
    """Counts by reason, with the first few examples of each, or else with all and their context."""

    def __init__(self, in_full: bool = False) -> None:
        self.counts: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = defaultdict(list)
        self._in_full = in_full

    def add(self, skipped: Iterable[Skipped], docs: Sequence[Doc]) -> None:
        text_of = cache(lambda doc: docs[doc].text)
        for doc, mark, reason in skipped:
            self.counts[reason] += 1
            shows_all = self._in_full and reason != OVERRIDDEN  # those need no correction
            if shows_all or self.counts[reason] <= _EXAMPLES:
                example = f"{origin_of(docs[doc])}: {mark.describe(text_of(doc))}"
                if self._in_full:
                    example += f"\n      {in_context(text_of(doc), mark.start, mark.end)}"
                self._examples[reason].append(example)

    def messages(self) -> list[str]:
        messages = []
        for reason, count in self.counts.items():
            examples = self._examples[reason]
            some = "" if self._in_full and len(examples) == count else " For example:"
            messages.append("\n  ".join([f"Marks that {reason}: {count:,}.{some}", *examples]))
        return messages


def in_context(text: str, start: int, end: int) -> str:
    """The stretch in brackets between its neighbours, on one line."""
    shown = text[start:end]
    if len(shown) > _LONGEST:
        shown = f"{shown[:_CONTEXT]} ... {shown[-_CONTEXT:]}"
    before = "..." * (start > _CONTEXT) + text[max(start - _CONTEXT, 0) : start]
    after = text[end : end + _CONTEXT] + "..." * (end + _CONTEXT < len(text))
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", f"{before}[{shown}]{after}").strip()
