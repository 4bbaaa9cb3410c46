"""What Prodigy's `db-out` writes: manual tasks, and spans that were accepted or rejected."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError, quote
from ..base import Reading, at
from ..json_records import expect, listed, name_in, plain_meta, records
from .passes import ACCEPT, ANSWERS, IGNORE, REJECT, Entry, Link, Marked, Pass, tool_labels

_SPAN_VIEWS = ("ner_manual", "spans_manual", "pos_manual")
_MANUAL_VIEWS = (*_SPAN_VIEWS, "relations", "blocks")
_SUGGESTED = ("score", "pattern", "source")  # keys of a span that a model or a pattern made


def parse(path: Path, reading: Reading) -> Iterator[Entry]:
    tasks = list(records(path, reading.encoding))
    answered = any(task.get("answer") for _, task in tasks)
    # Old exports name no interface. Rejected spans without tokens come from a binary one.
    binary = any(
        task.get("answer") == REJECT and task.get("spans") and "tokens" not in task
        for _, task in tasks
    )
    for where, task in tasks:
        with at(where):
            text = expect(task.get("text"), str, "text")
            spans = [expect(span, dict, "a span") for span in listed(task, "spans")]
            answer = _answer(task)
            if not answered and not any(key in span for span in spans for key in _SUGGESTED):
                reading.notes.say(
                    "No task has an answer. As in Prodigy's db-in, they are accepted."
                )
                answer = ACCEPT if "spans" in task else None
            if answer is None:
                what = "Suggested spans left out, since their task has no answer"
                reading.notes.count(what, where, len(spans))
                pass_ = Pass(where, skipped=bool(spans))
            elif _is_manual(task, spans, binary):
                pass_ = _manual(spans, answer, where, reading)
                if pass_.submitted and not _asks_for_spans(task):
                    reading.notes.count("Tasks that asked for no spans, and stay unknown", where)
                    pass_.submitted, pass_.skipped = False, True
            else:
                pass_ = _binary(spans, answer, where, reading)
            pass_.by = name_in(task, "_annotator_id", "_session_id")
            if answer != ACCEPT:
                what = "Relations left out, since their task was not accepted"
                reading.notes.count(what, where, len(listed(task, "relations")))
            elif task.get("relations") is not None:
                _add_relations(pass_, task, reading)
            if task.get("label") or task.get("accept"):
                reading.notes.count("Labels of whole texts left out", where)
        yield Entry(text, [pass_], plain_meta(path, task.get("meta")), identity=path)


def _answer(record: dict[str, Any]) -> str | None:
    if not record.get("answer"):
        return None
    if (answer := str(record["answer"]).strip().lower()) not in ANSWERS:
        raise InputError(f"The answer is {quote(record['answer'])}. Give accept, reject or ignore.")
    return answer


def _view(task: dict[str, Any]) -> Any:
    return task.get("view_id") if task.get("_view_id") == "review" else task.get("_view_id")


def _asks_for_spans(task: dict[str, Any]) -> bool:
    """Blocks may hold only a choice or a text box. One for spans needs the tokens."""
    if _view(task) in _SPAN_VIEWS or "spans" in task:
        return True
    if "tokens" in task:
        return _view(task) != "relations"
    return not _view(task) and task.keys().isdisjoint(["label", "options", "accept", "user_input"])


def _is_manual(task: dict[str, Any], spans: list[dict[str, Any]], binary: bool) -> bool:
    if view := _view(task):
        return view in _MANUAL_VIEWS
    if any("answer" in span for span in spans):
        return False
    return "tokens" in task or not (binary or any("score" in span for span in spans))


def _manual(spans: list[dict[str, Any]], answer: str, where: str, reading: Reading) -> Pass:
    if answer == ACCEPT:
        return Pass(where, [_marked(span, ACCEPT) for span in spans], submitted=True)
    reading.notes.count("Manual tasks that were rejected or ignored, and stay unknown", where)
    reading.notes.count("Spans left out with those tasks", where, len(spans))
    return Pass(where, skipped=True)


def _binary(spans: list[dict[str, Any]], answer: str, where: str, reading: Reading) -> Pass:
    pass_ = Pass(where, skipped=answer == IGNORE or (answer == REJECT and not spans))
    for span in spans:
        # A task that was merged from several has an answer on each span.
        given = _answer(span)
        if given not in (None, answer):
            reading.notes.count("Spans whose own answer was taken, and not their task's", where)
        if given is None and answer == REJECT and len(spans) > 1:
            given = IGNORE
            what = "Spans left out, since they were rejected together, and any may be right"
            reading.notes.count(what, where)
        elif (given or answer) == IGNORE:
            reading.notes.count("Spans left out, since the answer is ignore", where)
        pass_.spans.append(_marked(span, given or answer))
    return pass_


def _marked(span: dict[str, Any], answer: str) -> Marked:
    start, end = (expect(span.get(key), int, key) for key in ("start", "end"))
    text = None if span.get("text") is None else expect(span["text"], str, "a span's text")
    label = expect(span.get("label") or "", str, "label")
    return Marked(start, end, tool_labels([label]), text, answer, id=(start, end))


def _add_relations(pass_: Pass, task: dict[str, Any], reading: Reading) -> None:
    """An arrow runs from the head to the child."""
    relations = [expect(each, dict, "a relation") for each in listed(task, "relations")]
    pass_.links = [Link(None, None)] * len(relations)
    for k, relation in enumerate(relations if reading.relation_task else ()):
        head, child = (_end(relation, key, task, pass_.spans) for key in ("head", "child"))
        label = expect(relation.get("label") or "", str, "a relation's label")
        pass_.links[k] = Link(head.id, child.id, tool_labels([label]))
        pass_.add_bare_ends([head, child], reading)


def _end(relation: dict[str, Any], key: str, task: dict[str, Any], spans: list[Marked]) -> Marked:
    """Without `head_span`, the head is a token, which stands for the span that it is in."""
    if (span := relation.get(f"{key}_span")) is not None:
        return _marked(expect(span, dict, f"{key}_span"), ACCEPT)
    index, tokens = expect(relation.get(key), int, f"a relation's {key}"), listed(task, "tokens")
    if not 0 <= index < len(tokens):
        raise InputError(
            f"A relation's {key} is token {index}, and the task lists {len(tokens):,} tokens. "
            f"Export the tasks with their tokens, or with {key}_span."
        )
    token = _marked({**expect(tokens[index], dict, "a token"), "label": None}, ACCEPT)
    around = (span for span in spans if span.start <= token.start and token.end <= span.end)
    return min(around, key=lambda span: span.end - span.start, default=token)
