"""Tasks, passages, marks and questions as the page receives them.

Offsets count code points, so the page gets each token's text beside them: JavaScript counts an
emoji as two.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from ..annotation import Mark, label_set
from ..annotation.kinds import OUTSIDE
from ..annotation.marks import IN_REVIEW
from ..annotation.questions import REVERSED, Question, SpanQuestion
from ..errors import InputError
from ..formats.native.json_marks import mark_to_json
from ..tasks import Task, get_task
from .consistency import statement
from .passages import Passage, TaskMark
from .requests import Json
from .wording import in_words, noun_of, with_article

_MARGIN = 60  # tokens shown on each side of a question in a very long passage


def tasks_json(tasks: Sequence[Task]) -> Json:
    """`layers` are the kinds of mark that a whole passage is annotated with, each on the last."""
    layers = {
        stage.mark.name: {"task": task.name, "kind": stage.mark.name, "layout": stage.layout}
        for task in tasks
        for stage in task.stages
    }
    return {
        "task": ",".join(task.name for task in tasks),
        "layers": list(layers.values()),
        "open_labels": all(task.open_labels and task.has_labels for task in tasks),
    }


def instruction(tasks: Sequence[Task]) -> str:
    first, *later = (task.instruction for task in tasks)
    return ", then ".join([first, *(each[0].lower() + each[1:] for each in later)])


def tokens_json(passage: Passage, about: Question | None = None) -> list[Json]:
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
    return tokens


def marks_json(known: Iterable[TaskMark]) -> list[Json]:
    """What people found. A list's or a model's marks would pass for theirs."""
    return [{"kind": mark.kind, **mark_to_json(mark)} for _, mark in _statements(known)]


def shown_json(passage: Passage, known: Iterable[TaskMark]) -> list[Json]:
    """The same, each in words too. A mark that `pairs` two spans is not drawn on either."""
    marks = _statements(known)
    return [
        {
            **record,
            "said": in_words(passage, [said])[0],
            "pairs": bool(said.mark.link) and get_task(said.task).stages[-1].mark.pairs,
        }
        for said, record in zip(marks, marks_json(marks))
    ]


def _statements(known: Iterable[TaskMark]) -> list[TaskMark]:
    return list(dict.fromkeys(statement(said) for said in known if said.mark.source == "person"))


def question_json(question: Question, labels: Sequence[str]) -> Json:
    """The question, its wording, and the answers that it takes."""
    kind, task = question.traits, get_task(question.task)
    choices, noun = kind.choices(labels), noun_of(task, bool(question.link))
    if not question.proposal or not set(label_set(question.proposal)) <= set(choices):
        # As from a model that has seen no label yet, or one that has been renamed
        only = choices[0] if len(choices) == 1 and not kind.is_whole else None
        question = question._replace(proposal=only, probability=None)
    nothing = _mark_of(kind.nothing, question)
    # A review's no would leave a gap in a complete passage, which says more than no does.
    is_final = question.chosen == IN_REVIEW and kind.takes_labels and bool(nothing)
    can_deny = not is_final and bool(_mark_of(kind.deny, question._replace(labels=choices)))
    return {
        "question": question._asdict(),
        "instruction": task.instruction,
        "noun": noun,
        "wording": kind.wording,
        "proposing": kind.proposing,
        "takes_labels": kind.takes_labels,
        "about_span": kind.about_span,
        "is_whole": kind.is_whole,
        "finds_spans": task.finds_spans,
        "at_offset": kind.mark.at_offset,
        "is_bio": "O" in kind.choices(()),
        "reversed": any(label.endswith(REVERSED) for label in choices) and REVERSED,
        "none": nothing and _none_in_words(nothing, task, noun),
        "can_deny": can_deny,
        "denies_edges": can_deny
        and isinstance(kind, SpanQuestion)
        and kind.takes_labels
        and bool(nothing and nothing.kind == OUTSIDE.name),
    }


def _mark_of(verdict: Callable[[Question], Mark], question: Question) -> Mark | None:
    with suppress(InputError):
        return verdict(question)
    return None


def _none_in_words(nothing: Mark, task: Task, noun: str) -> str:
    if nothing.kind == OUTSIDE.name:
        return f"No part of {with_article(noun)}"
    return "Not related" if task.stages[-1].mark.pairs else f"Not {with_article(noun)}"
