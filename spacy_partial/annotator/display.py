"""Passages and marks as the page receives them.

The page gets each token's text beside its offsets, and never counts characters itself: JavaScript
counts an emoji as two.
"""

from collections.abc import Iterable
from typing import Any

from ..annotation import Mark
from ..annotation.questions import Question
from ..errors import listing
from ..formats.native.json_marks import mark_to_json
from ..tasks import Task
from .passages import Passage
from .requests import Json

_MARGIN = 60  # tokens shown on each side of a question in a very long passage
_FEW_LABELS = 3  # a longer set is what is left after a no


def passage_json(passage: Passage, known: Iterable[Mark], about: Question | None = None) -> Json:
    text, words = passage.text, passage.words
    following = [start for start, _ in words[1:]] + [words[-1][1]]
    tokens = [
        {"start": start, "end": end, "text": text[start:end], "gap": text[end:next_start]}
        for (start, end), next_start in zip(words, following)
    ]
    if about:
        edges = (about.start, about.end, *(about.link or ()))
        first, last = (sum(end <= edge for _, end in words) for edge in (min(edges), max(edges)))
        tokens = tokens[max(first - _MARGIN, 0) : last + _MARGIN]
    return {"tokens": tokens, "marks": marks_json(known)}


def marks_json(known: Iterable[Mark]) -> list[Json]:
    """What a person found. A list's or a model's marks would pass for theirs."""
    said = dict.fromkeys(m for m in known if m.source == "person" and len(m.labels) <= _FEW_LABELS)
    return [{"kind": mark.kind, **mark_to_json(mark)} for mark in said]


def task_json(task: Task) -> dict[str, Any]:
    """What the page needs to know of a task. `first_kind` is that of the marks drawn first."""
    return {
        "noun": task.noun,
        "instruction": task.instruction,
        "first_kind": task.stages[0].mark.name,
        "finds_spans": task.finds_spans,
        "open_labels": task.open_labels,
    }


def in_words(passage: Passage, said: Iterable[Mark]) -> list[str]:
    return list(dict.fromkeys(_in_words(passage.text, mark) for mark in said))


def _in_words(text: str, mark: Mark) -> str:
    if mark.options:
        return " or ".join(_in_words(text, option) for option in mark.options)
    # The isolates keep right-to-left text from reordering the sentence around it.
    here, there = (f"“\u2068{text[a:b]}\u2069”" for a, b in (mark[1:3], mark.link or (0, 0)))
    label = listing(mark.labels, _FEW_LABELS, " or ")
    return mark.traits.in_words(here, there if mark.link else "", label)
