"""Label Studio's JSON and JSON-MIN, and the files that it writes to a storage."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ...errors import InputError, listing, quote
from ..base import Reading, at
from ..json_records import QUESTION, expect, listed, name_in, plain_meta, records
from ..native.questions import Answers
from .passes import Entry, Marked, Pass, tool_labels

Json = dict[str, Any]

# What JSON-MIN adds to a task's data
_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_SAMPLE = 200  # spans that decide which field holds the text


class _Task(NamedTuple):
    """results: those of each annotation that counts. names: of their annotators.
    skipped: there are only others.
    """

    where: str
    id: Any
    data: Json
    results: list[list[Json]]
    names: list[str | None]
    skipped: bool = False


def parse(path: Path, reading: Reading) -> Iterator[Entry | Doc]:
    """Answers to our own questions are Docs already, and come last."""
    tasks, answers = [], Answers(reading)
    for where, record in records(path, reading.encoding):
        with at(where):
            task = _task(record, where, reading)
            if QUESTION in task.data:
                answers.add_label_studio(task.data, task.results, task.names, where)
            else:
                tasks.append((task, [_spans(result, where, reading) for result in task.results]))
    fields = _text_fields(tasks, path, reading) if tasks else {}
    for task, annotations in tasks:
        for field in dict.fromkeys(fields.values()):
            with at(task.where):
                text = expect(task.data.get(field), str, f"the field {quote(field)}")
            passes = [
                Pass(
                    task.where,
                    [s for name, s in spans if fields[name] == field],
                    True,
                    partly,
                    by=by,
                )
                for (spans, partly), by in zip(annotations, task.names)
            ]
            short = {k: v for k, v in task.data.items() if k != field and len(str(v)) < 200}
            meta = plain_meta(path, {"id": task.id}, short)
            identity = None if task.id is None else str(task.id)
            yield Entry(text, passes or [Pass(task.where, skipped=task.skipped)], meta, identity)
    yield from answers.docs.values()


def _task(record: Json, where: str, reading: Reading) -> _Task:
    if "result" in record and isinstance(record.get("task"), dict):  # one annotation, in a storage
        record = {**record["task"], "annotations": [record]}
    if not isinstance(record.get("data"), dict):
        return _minimal_task(record, where)
    for key in ("drafts",) if QUESTION in record["data"] else ("predictions", "drafts"):
        what = f"{key.capitalize()} left out, since no person submitted them"
        reading.notes.count(what, where, len(listed(record, key)))
    given = listed(record, "annotations") or listed(record, "completions")
    kept = []
    for annotation in (expect(each, dict, "an annotation") for each in given):
        reviews = [expect(review, dict, "a review") for review in listed(annotation, "reviews")]
        last = max(reversed(reviews), key=lambda r: str(r.get("created_at")), default={})
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            reading.notes.count("Skipped annotations left out", where)
        elif last.get("accepted") is False or annotation.get("last_action") == "rejected":
            reading.notes.count("Annotations left out, since a reviewer rejected them", where)
        else:
            kept.append(annotation)
    if truth := [each for each in kept if each.get("ground_truth") or each.get("honeypot")]:
        what = "Annotations left out, since another is the ground truth"
        reading.notes.count(what, where, len(kept) - len(truth))
    results = [
        [expect(result, dict, "a result") for result in listed(annotation, "result")]
        for annotation in truth or kept
    ]
    # A ground truth is the team's last word, and no one person's opinion.
    names = [None if truth else name_in(each, "completed_by") for each in truth or kept]
    return _Task(where, record.get("id"), record["data"], results, names, bool(given))


def _minimal_task(record: Json, where: str) -> _Task:
    """JSON-MIN has a record for each annotation, with data and results side by side."""
    data, results = {}, []
    for key, value in record.items():
        if key != QUESTION and isinstance(value, list) and value and isinstance(value[0], dict):
            for item in value:
                kind = "labels" if "labels" in expect(item, dict, key) else key
                results.append({"from_name": key, "type": kind, "value": item})
        elif key not in _BOOKKEEPING:
            data[key] = value
            if QUESTION in record and key != QUESTION:  # any field may be the answer
                choices = value.get("choices", []) if isinstance(value, dict) else [value]
                results.append({"from_name": key, "type": "choices", "value": {"choices": choices}})
    annotated = record.get("annotation_id") or any(r["type"] == "labels" for r in results)
    names = [name_in(record, "annotator")]
    return _Task(where, record.get("id"), data, [results] if annotated else [], names)


def _spans(
    results: list[Json], where: str, reading: Reading
) -> tuple[list[tuple[str, Marked]], bool]:
    """Each span after the name of its text, and whether some region could not be read."""
    spans, unread = [], set()
    for result in results:
        kind, value = str(result.get("type", "labels")).lower(), result.get("value")
        value = value if isinstance(value, dict) else {}
        if kind == "relation":
            reading.notes.count("Relations left out", where)
        elif (kind != "labels" and "labels" not in value) or "startOffset" in value:
            reading.notes.count(f"Results of the type {quote(kind)} left out", where)
            if "start" in value:
                unread.add((str(value["start"]), str(value.get("end"))))
        else:
            start, end = (expect(value.get(key), int, key) for key in ("start", "end"))
            labels = tool_labels(expect(name, str, "a label") for name in listed(value, "labels"))
            text = None if value.get("text") is None else expect(value["text"], str, "text")
            spans.append((str(result.get("to_name", "")), Marked(start, end, labels, text)))
    return spans, bool(unread - {(str(span.start), str(span.end)) for _, span in spans})


def _text_fields(
    tasks: list[tuple[_Task, list[tuple[list[tuple[str, Marked]], bool]]]],
    path: Path,
    reading: Reading,
) -> dict[str, str]:
    """The field of the data that each labelled text shows. An export does not say."""
    sizes, samples = Counter[str](), defaultdict(list)
    for task, annotations in tasks:
        sizes.update({key: len(text) for key, text in task.data.items() if isinstance(text, str)})
        for name, span in (pair for spans, _ in annotations for pair in spans):
            samples[name].append((task.data, span))
    if not sizes or (reading.column and reading.column not in sizes):
        raise InputError(
            f"{path} has no text field {quote(reading.column or 'text')}. Check the --format, or "
            f"give --column one of its text fields: {listing(sizes) or 'it has none'}."
        )

    def fit(field: str, name: str) -> tuple[int, int, bool, bool, int]:
        pairs = [(str(data.get(field, "")), span) for data, span in samples[name][:_SAMPLE]]
        exact = sum(text[span.start : span.end] == span.text for text, span in pairs)
        somewhere = sum(span.text in text for text, span in pairs if span.text)
        return somewhere, exact, field == name, field == "text", sizes[field]

    fields = {
        name: reading.column or max(sizes, key=lambda field: fit(field, name))
        for name in list(samples) or [""]
    }
    if len(sizes) > 1 and not reading.column:
        chosen = listing(map(quote, dict.fromkeys(fields.values())))
        reading.notes.say(f"Label Studio's text is taken from the field {chosen} (see --column).")
    return fields
