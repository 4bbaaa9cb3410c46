"""Label Studio's JSON, JSON-MIN and CSV, and the files that it writes to a storage."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ...errors import InputError, listing, quote
from ..base import Reading, at
from ..json_records import QUESTION, expect, listed, name_in, plain_meta, records
from ..native.questions import Answers
from . import label_studio_table
from .passes import Entry, Link, Marked, Pass, tool_labels

Json = dict[str, Any]

# What JSON-MIN adds to a task's data
_BOOKKEEPING = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_SAMPLE = 200  # spans that decide which field holds the text
_ADDRESS = re.compile(r"(/data/|/storage-data/|/tasks/\d+/|[a-z][a-z0-9-]*://)\S+")
UNFINISHED = "spacy_partial: unfinished"  # the model_version under which `export` writes marks


class _Task(NamedTuple):
    """results: those of each annotation that counts. names: of their annotators.
    skipped: there are only others. is_whole: the export has relations, if there are any.
    submitted: the results are annotations, and not the marks of an unfinished text.
    """

    where: str
    id: Any
    data: Json
    results: list[list[Json]]
    names: list[str | None]
    skipped: bool = False
    is_whole: bool = True
    submitted: bool = True


def parse(path: Path, reading: Reading) -> Iterator[Entry | Doc]:
    """Answers to our own questions are Docs already, and come last."""
    tasks, answers = [], Answers(reading)
    is_table = path.suffix.lower() in label_studio_table.SUFFIXES
    found = (
        label_studio_table.records(path, reading) if is_table else records(path, reading.encoding)
    )
    for where, record in found:
        with at(where):
            task = _task(record, where, reading)
            if QUESTION in task.data:
                answers.add_label_studio(task.data, task.results, task.names, where)
            else:
                tasks.append((task, [_spans(result, where, reading) for result in task.results]))
    fields = _text_fields(tasks, path, reading) if tasks else {}
    for task, annotations in tasks:
        for field in dict.fromkeys(fields.values()):
            passes = []
            with at(task.where):
                text = task.data.get(field, "" if is_table else None)
                text = expect(text, str, f"the field {quote(field)}")
                for (spans, partly), by, results in zip(annotations, task.names, task.results):
                    here = [span for name, span in spans if fields[name] == field]
                    is_first = field == next(iter(fields.values()))
                    links = _links(results, here, task.where, reading, spans if is_first else None)
                    pass_ = Pass(task.where, here, task.submitted, partly, by=by)
                    pass_.links = links if task.is_whole else None
                    passes.append(pass_)
            short = {k: v for k, v in task.data.items() if k != field and len(str(v)) < 200}
            meta = plain_meta(path, {"id": task.id}, short)
            identity = None if task.id is None else str(task.id)
            passes = passes or [Pass(task.where, skipped=task.skipped)]
            yield Entry(text, passes, meta, identity, saved=text if is_table else None)
    if reading.relation_task and not all(task.is_whole for task, _ in tasks):
        reading.notes.say("Label Studio's CSV and JSON-MIN hold no relations. Its JSON does.")
    yield from answers.docs.values()


def _task(record: Json, where: str, reading: Reading) -> _Task:
    if "result" in record and isinstance(record.get("task"), dict):  # one annotation, in a storage
        record = {**record["task"], "annotations": [record]}
    if not isinstance(record.get("data"), dict):
        return _minimal_task(record, where)
    given = listed(record, "annotations") or listed(record, "completions")
    guesses = [each for each in listed(record, "predictions") if isinstance(each, dict)]
    ours = [each for each in guesses if each.get("model_version") == UNFINISHED]
    for key in ("drafts",) if QUESTION in record["data"] else ("predictions", "drafts"):
        what = f"{key.capitalize()} left out, since no person submitted them"
        reading.notes.count(what, where, sum(each not in ours for each in listed(record, key)))
    if ours and not given:
        marks = [expect(result, dict, "a result") for result in listed(ours[0], "result")]
        return _Task(where, record.get("id"), record["data"], [marks], [None], submitted=False)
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
        items = value if isinstance(value, list) and key != QUESTION else []
        if any(isinstance(item, dict) for item in items):
            for item in items:  # a region's only choice is given as a string
                kind = "labels" if isinstance(item, dict) and "labels" in item else key
                results.append({"from_name": key, "type": kind, "value": item})
        elif key not in _BOOKKEEPING:
            data[key] = value
            if QUESTION in record and key != QUESTION:  # any field may be the answer
                choices = value.get("choices", []) if isinstance(value, dict) else [value]
                results.append({"from_name": key, "type": "choices", "value": {"choices": choices}})
    annotated = record.get("annotation_id") or any(r["type"] == "labels" for r in results)
    names = [name_in(record, "annotator")]
    return _Task(
        where, record.get("id"), data, [results] if annotated else [], names, is_whole=False
    )


def _spans(
    results: list[Json], where: str, reading: Reading
) -> tuple[list[tuple[str, Marked]], bool]:
    """Each span after the name of its text, and whether some region could not be read."""
    spans, unread = [], set()
    for result in results:
        kind, value = str(result.get("type", "labels")).lower(), result.get("value")
        value = value if isinstance(value, dict) else {}
        if kind == "relation":
            continue
        if (kind != "labels" and "labels" not in value) or "startOffset" in value:
            reading.notes.count(f"Results of the type {quote(kind)} left out", where)
            if "start" in value:
                unread.add((str(value["start"]), str(value.get("end"))))
        else:
            start, end = (expect(value.get(key), int, key) for key in ("start", "end"))
            labels = tool_labels(expect(name, str, "a label") for name in listed(value, "labels"))
            text = None if value.get("text") is None else expect(value["text"], str, "text")
            span = Marked(start, end, labels, text, id=name_in(result, "id"))
            spans.append((str(result.get("to_name", "")), span))
    return spans, bool(unread - {(str(span.start), str(span.end)) for _, span in spans})


def _links(
    results: list[Json],
    spans: list[Marked],
    where: str,
    reading: Reading,
    of_all_texts: list[tuple[str, Marked]] | None,
) -> list[Link]:
    """The relations among one text's spans. With `of_all_texts`, those of no text are counted."""
    relations = [result for result in results if result.get("type") == "relation"]
    ids, regions = {span.id for span in spans}, {name_in(result, "id") for result in results}
    texts = {span.id: name for name, span in of_all_texts or ()}
    links = []
    for relation in relations:
        source, target = name_in(relation, "from_id"), name_in(relation, "to_id")
        labels = tool_labels(expect(name, str, "a label") for name in listed(relation, "labels"))
        if {source, target} <= ids or not {source, target} <= regions:
            direction = relation.get("direction")
            links += [Link(source, target, labels)] * (direction != "left")
            links += [Link(target, source, labels)] * (direction in ("left", "bi"))
        elif of_all_texts is not None and texts.get(source, 0) != texts.get(target, 1):
            reading.notes.count("Relations left out, which join no two spans of one text", where)
    return links


def _refuse_addresses(field: str, data: list[Json], spans: list[Marked], path: Path) -> None:
    """With valueType="url", Label Studio loads each text, and exports only where it was."""
    texts = [text for each in data if isinstance(text := each.get(field), str)]
    quoted = [span.text for span in spans[:_SAMPLE] if span.text]
    if all(map(_ADDRESS.fullmatch, texts)) and not (
        quoted and all(any(words in text for text in texts) for words in quoted)
    ):
        raise InputError(
            f"{path} holds addresses and no texts: the field {quote(field)} is {quote(texts[0])}. "
            "Put each file's text in the place of its address, or give --column a field with the "
            "texts."
        )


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
    for name, field in fields.items():
        spans = [span for _, span in samples[name]]
        _refuse_addresses(field, [task.data for task, _ in tasks], spans, path)
    if len(sizes) > 1 and not reading.column:
        chosen = listing(map(quote, dict.fromkeys(fields.values())))
        reading.notes.say(f"Label Studio's text is taken from the field {chosen} (see --column).")
    return fields
