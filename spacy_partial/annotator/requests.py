"""The parts of a page's request, checked."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..annotation.marks import check_mark
from ..annotation.questions import Edges, Question
from ..errors import InputError, quote
from ..formats.json_records import expect
from ..formats.native.json_marks import mark_from_json
from ..registry import get_task
from .passages import Passage, TaskMark
from .store import Entry

Json = dict[str, Any]
LabelSets = Mapping[str, Sequence[str]]
ME = "me"  # the key under which the server puts the name of a link's owner
_LONGEST = 3600.0  # seconds for one answer


def read_string(request: Json, name: str, default: str | None = None) -> str:
    given = request.get(name)
    value = expect(default if given is None else given, str, name)
    if len(value) > 200 or value != value.encode(errors="replace").decode():
        raise InputError(f"The {name} {quote(value)} is too long, or is not text. Change it.")
    return value


def read_count(request: Json, name: str, least: int, most: int) -> int:
    return min(max(expect(request.get(name, least), int, name), least), most)


def read_number(request: Json, name: str) -> float:
    value = request.get(name, 0)
    if type(value) not in (int, float) or not value >= 0:
        raise InputError(f"Give a number from 0 for {name}, and not {quote(value)}.")
    return value


def read_list(request: Json, name: str, kind: type) -> list[Any]:
    return [expect(each, kind, name) for each in expect(request.get(name, []), list, name)]


def read_entry(request: Json, passage: int, kind: str, question: Json | None, tokens: int) -> Entry:
    seconds, key = min(read_number(request, "seconds"), _LONGEST), read_string(request, "key")
    return Entry(key, passage, kind, question, seconds, tokens, request.get(ME))


def read_task(request: Json, label_sets: LabelSets) -> str:
    task = read_string(request, "task", next(iter(label_sets)))
    if task not in label_sets:
        raise InputError(f"This folder has no task {quote(task)}. Reload the page.")
    return task


def read_question(record: Any, label_sets: LabelSets) -> Question:
    """From JSON. A page sends back the question that it answers, which outlives any queue."""
    record = expect(record, dict, "the question")
    task = record.get("task")
    if task not in list(label_sets) or record.get("kind") not in [*get_task(task).question_kinds]:
        raise InputError(f"{quote(record)} is no question of this folder. Reload the page.")
    proposal, probability = record.get("proposal"), record.get("probability")
    return Question(
        task=task,
        kind=record["kind"],
        doc=expect(record.get("doc"), int, "doc"),
        start=expect(record.get("start"), int, "start"),
        end=expect(record.get("end"), int, "end"),
        link=None if record.get("link") is None else read_edges(record["link"]),
        context=read_edges(record.get("context")),
        proposal=None if proposal is None else expect(proposal, str, "proposal"),
        probability=probability if isinstance(probability, float) else None,
        chosen=expect(record.get("chosen") or "", str, "chosen") or None,
    )


def read_edges(value: Any) -> Edges:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise InputError(f"{quote(value)} is no pair of offsets. Give [start, end].")
    return expect(value[0], int, "start"), expect(value[1], int, "end")


def read_marks(entries: Any, passage: Passage, label_sets: LabelSets) -> list[TaskMark]:
    """Those of a whole passage or sentence. Of two tasks, the second has the links."""
    first, last, marks = next(iter(label_sets)), [*label_sets][-1], []
    for entry in expect(entries, list, "marks"):
        task = last if isinstance(entry, dict) and entry.get("link") else first
        mark = mark_from_json(entry, passage.text, task)
        marks.append(TaskMark(task, mark._replace(source="person", by=None, chosen=None)))
    return checked(list(dict.fromkeys(marks)), passage, label_sets)


def checked(marks: list[TaskMark], passage: Passage, label_sets: LabelSets) -> list[TaskMark]:
    for task, mark in marks:
        check_mark(mark, task, len(passage.text))
        if unknown := get_task(task).stages[-1].labels([mark]).difference(label_sets[task]):
            raise InputError(f"{quote(min(unknown))} is no label of this folder. Add it first.")
    return marks


def place_of(question: Question) -> str:
    """A name for what is asked, whatever is proposed."""
    parts = question.doc, question.task, question.kind, question.start, question.end
    return " ".join(map(str, (*parts, *(question.link or ()))))
