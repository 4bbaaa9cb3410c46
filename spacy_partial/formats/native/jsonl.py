"""Our JSON Lines format, with marks by character offsets (docs/reference/formats/index.md)."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ...annotation import Annotation, Mark, set_origin
from ...annotation.makers import format_version
from ...annotation.marks import Firm
from ...annotation.origin import META, ORIGIN, RAW_TOKENS, origin_of
from ...annotation.storage import group_name
from ...errors import InputError, listing, quote
from ...tasks import TASKS, tasks_held
from ..base import Notes, Reading, check_length, located
from ..exports.edges import move_edges, token_grid
from ..exports.passes import Entry, Marked, Pass
from ..json_records import expect
from ..recognising import format_of
from ..unmarked import make_complete
from .json_marks import mark_from_json, mark_to_json
from .json_tokens import TOKEN_KEYS, doc_from_json, tokens_to_json
from .questions import Answers, is_question

FORMAT_VERSION = 3  # a line has the earliest that holds its marks

_BARE_ANSWER = re.compile(r'"answer":\s*(yes|no|y|n)\b', re.IGNORECASE)


def read(path: Path, reading: Reading) -> Iterator[Doc]:
    try:
        yield from _read(path, reading)
    except InputError as error:
        if tool := format_of(path, reading.encoding, reading.task):
            raise InputError(
                f"{error} This looks like an export: read it with `spacy partial convert --format "
                f"{tool}`."
            ) from None
        raise


def _read(path: Path, reading: Reading) -> Iterator[Doc]:
    """The texts of answered questions come last."""
    answers = Answers(reading)
    for number, line in reading.lines(path):
        if line.strip():
            with located(path, number):
                record = _parse(line)
                if is_question(record):
                    answers.add(record, f"{path}:{number}")
                    continue
                doc = _document(record, f"{path}:{number}", reading)
            if doc is not None:
                set_origin(doc, f"{path}:{number}")
                yield doc
    yield from answers.docs.values()


def _parse(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line, object_pairs_hook=_without_repeated_keys)
        json.dumps(record, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        if bare := _BARE_ANSWER.search(line):
            raise InputError(f'The answer {bare[1]} has no quotes. Write "{bare[1]}".') from None
        raise InputError(
            f"{quote(line)} is not JSON ({error.msg}, at column {error.colno}). Write each "
            'document as one object on one line, as in {"text": "..."}.'
        ) from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError(
            f"{quote(line)} is nested too deeply, or holds half of a surrogate pair or a number "
            "with thousands of digits. Correct it."
        ) from None
    return expect(record, dict, "each line")


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(repeated, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"The key {quote(repeated)} stands twice in one object. Keep one.")
    return record


def _document(record: dict[str, Any], where: str, reading: Reading) -> Doc | None:
    """None if it is put off."""
    record = {key: value for key, value in record.items() if value is not None}
    version = expect(record.get("version", FORMAT_VERSION), int, "version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"This line has format version {record['version']}. Upgrade spacy_partial."
        )
    meta = dict(expect(record.get(META) or {}, dict, META))
    for key in sorted(record.keys() - {"version", META, *TOKEN_KEYS, *TASKS}):
        # An id or a date is harmless. A list under a key that we do not know may be annotation.
        if isinstance(record[key], list | dict) or key.lower() in TASKS:
            raise InputError(
                f"Unknown key {quote(key)}. Put marks under their task's name "
                f"({', '.join(TASKS)}), and anything else under {META}. For a tool's export, "
                "give `convert` its --format, such as pairs, huggingface or doccano."
            )
        meta[key] = record[key]
    if reading.put_off is not None and record.keys() & {*TOKEN_KEYS, *TASKS} == {"text"}:
        check_length(len(text := expect(record["text"], str, "text")))
        reading.put_off.append((text, dict(sorted(meta.items()))))
        return None
    doc = doc_from_json(record, reading)
    if "tokens" not in record:
        meta[RAW_TOKENS] = True
    text = doc.text
    for task in TASKS:
        if task in record:
            entries, utf16 = expect(record[task], list, task), reading.offsets == "utf-16"
            marks = [mark_from_json(entry, text, task, utf16) for entry in entries]
            if "version" not in record:
                _refuse_spacys_labels(marks)
            if reading.align:
                marks = _aligned(marks, doc, where, reading)
            Annotation(doc, task).add(map(_as_before, marks) if version < 3 else marks)
            if reading.unmarked == "submitted" and task in (reading.tasks or [task]):
                make_complete(doc, task)
    if meta:
        doc.user_data[META] = dict(sorted(meta.items()))
    return doc


def _refuse_spacys_labels(marks: list[Mark]) -> None:
    for label in (label for mark in marks if mark.kind == "span" for label in mark.labels):
        if label == "-" or label.startswith("!"):
            raise InputError(
                f"The label {quote(label)} is spaCy's sign for a span that is unknown or rejected. "
                'Leave an unknown span out, and give a rejected one "kind": "reject".'
            )


def _aligned(marks: list[Mark], doc: Doc, where: str, reading: Reading) -> list[Mark]:
    """Move the edges of spans as an export's are moved."""
    text = doc.text
    spans = [
        m for m in marks if m.kind == "span" and m.start >= 0 and text[m.start : m.end].strip()
    ]
    pass_ = Pass(where, [Marked(mark.start, mark.end) for mark in spans])
    move_edges(Entry(text, [pass_]), token_grid(doc), reading)
    moved = {mark: span for mark, span in zip(spans, pass_.spans) if mark.end <= len(text)}
    return [m._replace(start=moved[m].start, end=moved[m].end) if m in moved else m for m in marks]


def _as_before(mark: Mark) -> Mark:
    """Before version 3, a probability did not count. No mark of that time has a name."""
    return (
        mark._replace(probability=Firm(mark.probability or 0))
        if mark.is_unsure and not mark.by
        else mark
    )


def to_bytes(docs: Iterable[Doc], notes: Notes) -> bytes:
    lines, docs = [], list(docs)
    groups = {task.spans_key for task in tasks_held(docs) if task.spans_key}  # gold, as marks
    for doc in docs:
        record = {"version": 1, **tokens_to_json(doc)}
        written = {}
        for name, task in TASKS.items():
            if marks := task.marks(doc) if task.spans_key in groups else task.declared(doc):
                written[name] = marks
            entities = task.token_gold(doc) if "doc.ents" in task.assigns else []
            if entities and entities[-1].source == "model":
                record.pop("ents", None)  # they would come back as a person's
                written[name] = task.marks(doc)
        version = max((format_version(m) for marks in written.values() for m in marks), default=1)
        record["version"] = version
        for name, marks in written.items():
            record[name] = [mark_to_json(mark, version) for mark in marks]
        if META in doc.user_data:
            record[META] = doc.user_data[META]
        if left_out := _left_out(doc, groups):
            what = f"Documents whose {listing(left_out)} only a .spacy file would keep"
            notes.count(what, origin_of(doc))
        lines.append(json.dumps(record, ensure_ascii=False, default=str) + "\n")
    return "".join(lines).encode()


def _left_out(doc: Doc, groups: set[str]) -> list[str]:
    kept = {*groups, *map(group_name, TASKS)}
    left_out = [f"spans[{key!r}]" for key in doc.spans if key not in kept]
    left_out += ["cats"] if doc.cats else []
    if doc.has_annotation("ENT_IOB") and any(span.kb_id or span.id for span in doc.ents):
        left_out.append("entity ids")
    return left_out + (["user_data"] if doc.user_data.keys() - {META, ORIGIN} else [])
