"""The parts of a page's request, checked."""

from typing import Any

from ..annotation.questions import Edges, Question
from ..errors import InputError, quote
from ..formats.json_records import expect
from ..registry import get_task
from .store import Entry

Json = dict[str, Any]
_LONGEST = 3600.0  # seconds for one answer


def read_string(request: Json, name: str, default: str | None = None) -> str:
    value = expect(request.get(name, default), str, name)
    if len(value) > 200 or value != value.encode(errors="replace").decode():
        raise InputError(f"The {name} {quote(value)} is too long, or is not text. Change it.")
    return value


def read_entry(request: Json, passage: int, kind: str, question: Json | None, tokens: int) -> Entry:
    seconds = request.get("seconds", 0)
    if type(seconds) not in (int, float) or not seconds >= 0:
        raise InputError(f"Give a number from 0 for seconds, and not {quote(seconds)}.")
    return Entry(
        read_string(request, "key"), passage, kind, question, min(seconds, _LONGEST), tokens
    )


def read_question(record: Any, task: str) -> Question:
    """From JSON. A page sends back the question that it answers, which outlives any queue."""
    record = expect(record, dict, "the question")
    if record.get("task") != task or record.get("kind") not in list(get_task(task).question_kinds):
        raise InputError(f"{quote(record)} is no question of the task {task}. Reload the page.")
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
