"""Marks and answers in words."""

from collections.abc import Iterable, Sequence

from ..annotation import Mark
from ..annotation.kinds import OUTSIDE
from ..errors import listing
from ..tasks import Task, get_task
from .passages import Passage, TaskMark
from .store import Entry

_FEW_LABELS = 3  # a longer set is what is left after a no
_FEW_MARKS = 6
_LONGEST_QUOTE = 60  # characters


def noun_of(task: Task, is_linked: bool) -> str:
    """What one finding is called: in a task with links, that depends on whether it is one."""
    return task.noun if is_linked or not task.stages[1:] else task.stages[0].mark.name


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def in_words(passage: Passage, marks: Iterable[TaskMark]) -> list[str]:
    return list(dict.fromkeys(_in_words(passage.text, get_task(task), m) for task, m in marks))


def answer_in_words(passage: Passage, entry: Entry, marks: Sequence[TaskMark]) -> str:
    if entry.kind.startswith("skip"):
        at = entry.question and (entry.question["start"], entry.question["end"])
        return f"Skipped {_quoted(passage.text, *at) if at else 'the passage'}"
    if not marks:
        return "Nothing is left of it, since its label was removed"
    found = [said for said in marks if not said.mark.traits.exhaustive]
    if not found:
        return "There is nothing to mark"
    return listing(in_words(passage, found), _FEW_MARKS, "; ") + "; nothing else" * (found != marks)


def verdict_of(entry: Entry, marks: Sequence[TaskMark]) -> str:
    """An answer in a word or two."""
    parts = (part for _, mark in marks if mark.traits.claims for part in mark.options or (mark,))
    labels = dict.fromkeys(label for part in parts for label in part.labels)
    verdict = (entry.question or {}).get("verdict", "yes")
    return listing(labels, 2, "|") if verdict == "yes" and labels else verdict


def _in_words(text: str, task: Task, mark: Mark) -> str:
    if mark.options:
        return " or ".join(_in_words(text, task, option) for option in mark.options)
    kind, noun = task.kinds[mark.kind], noun_of(task, bool(mark.link))
    label = listing(mark.labels, _FEW_LABELS, " or ")
    if not label and kind.unlabelled == "one":
        label = with_article(noun)
    there = _quoted(text, *mark.link) if mark.link else ""
    said = kind.in_words(_quoted(text, mark.start, mark.end), there, label)
    return f"{said} {noun}" if kind.name == OUTSIDE.name and not mark.link else said


def _quoted(text: str, start: int, end: int) -> str:
    """The isolates keep right-to-left text from reordering the sentence around it."""
    part = text[start:end]
    part = part if len(part) <= _LONGEST_QUOTE else f"{part[:_LONGEST_QUOTE].rsplit(' ', 1)[0]}…"
    return f"“\u2068{part}\u2069”"
