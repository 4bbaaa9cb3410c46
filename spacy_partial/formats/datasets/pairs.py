"""spaCy's `(text, {"entities": [(start, end, label)]})`, and records that say the same."""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError, listing, quote
from ...files import read_text
from ..base import Reading, at
from ..exports.passes import Entry, Marked, Pass, tool_labels
from ..json_records import expect, first_of, is_pair, listed, plain_meta, values

TEXT_KEYS = ("text", "content", "sentence", "document")
SPAN_KEYS = ("entities", "spans", "ents", "annotations", "annotation", "labels", "label")
PYTHON = re.compile(r"""^(\w+ *= *)?(\[\s*)?[(\[]\s*u?["'].*["']\s*,\s*\{\s*["']entities""", re.M)

_STARTS = ("start", "start_offset", "start_char", "begin")
_ENDS = ("end", "end_offset", "end_char")
LABEL_KEYS = ("label", "labels", "type", "entity_type", "entity_group", "entity", "tag")
_FORM = 'Write ["text", {"entities": [[start, end, "LABEL"]]}].'


def parse(path: Path, reading: Reading) -> Iterator[Entry]:
    is_python = path.suffix.lower() in (".py", ".txt")
    for where, item in (_literals if is_python else values)(path, reading.encoding):
        if item is None:  # as NER Annotator writes a text that was skipped
            reading.notes.count("Empty records left out", where)
            continue
        with at(where):
            yield _entry(item, path, where, reading)


def _entry(item: Any, path: Path, where: str, reading: Reading) -> Entry:
    if is_pair(item):
        text, record = item[0], item[1] if isinstance(item[1], dict) else {"entities": item[1]}
    elif isinstance(item, dict) and (key := first_of(item, TEXT_KEYS)):
        text, record = expect(item[key], str, key), {k: v for k, v in item.items() if k != key}
    else:
        raise InputError(
            f"{quote(item)} is no text with its entities. {_FORM} An object has its text under "
            f"one of {listing(TEXT_KEYS)}."
        )
    if isinstance(record.get("spans"), dict):  # spaCy's span groups
        record = record | {
            "spans": [s for k in record["spans"] for s in listed(record["spans"], k)]
        }
    keys = [key for key in SPAN_KEYS if isinstance(record.get(key), list)]
    for key, value in record.items():
        if key not in keys and isinstance(value, list | dict) and key not in ("meta", "metadata"):
            reading.notes.count(f"Items under the key {quote(key)} left out", where, len(value))
        elif key == SPAN_KEYS[0] and key not in keys and value is not None:
            expect(value, list, key)
    spans = [span for key in keys for each in record[key] for span in spans_in(each)]
    # Only spaCy's own form is known to list every entity.
    pass_ = Pass(where, spans, submitted=bool(keys), exhaustive=bool(keys) and is_pair(item))
    return Entry(text, [pass_], plain_meta(path, record, record.get("meta")))


def spans_in(item: Any) -> Iterator[Marked]:
    """An entity with offsets, as a list or an object. Dataturks gives one several places."""
    if isinstance(item, list) and len(item) in (3, 4):
        numbers = [value for value in item if not isinstance(value, str)] or item[:2]
        names = [value for value in item if value not in numbers]
        if len(numbers) == 2 and names:
            # Of two strings, one before the offsets is the text.
            label = names[-1] if item[0] is names[0] else names[0]
            yield _marked(numbers[0], numbers[1], label, None)
            return
    elif isinstance(item, dict):
        label = item.get(first_of(item, LABEL_KEYS))
        for point in listed(item, "points"):
            last = expect(expect(point, dict, "a point").get("end"), int, "a span's end")
            yield _marked(point.get("start"), last + 1, label, point.get("text"))
        if start := first_of(item, _STARTS):
            yield _marked(item[start], item.get(first_of(item, _ENDS)), label, item.get("text"))
        if start or item.get("points"):
            return
    raise InputError(
        f"{quote(item)} is no entity with offsets. {_FORM} For entities given by their words, use "
        "--format strings; for a tag on each token, --format huggingface."
    )


def _marked(start: Any, end: Any, label: Any, text: Any) -> Marked:
    labels = label if isinstance(label, list) else [label]
    return Marked(
        expect(start, int, "a span's start"),
        expect(end, int, "a span's end"),
        tool_labels([expect(each, str, "a span's label") for each in labels]),
        None if text is None else expect(text, str, "a span's text"),
    )


def _literals(path: Path, encoding: str) -> Iterator[tuple[str, Any]]:
    """The pairs that a Python file spells out, as in TRAIN_DATA = [...]. Nothing is run."""
    for statement in _syntax(read_text(path, encoding), str(path)).body:
        value = getattr(statement, "value", None)
        if isinstance(value, ast.List | ast.Tuple):
            is_one = bool(value.elts) and isinstance(value.elts[0], ast.Constant)
            if is_one and all(isinstance(node, ast.Constant) for node in value.elts):
                continue  # such as a list of the labels
            for node in [value] if is_one else value.elts:
                where = f"{path}:{node.lineno}"
                with at(where):
                    item = literal(node)
                yield where, item


def _syntax(code: str, name: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # about backslashes in the texts
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(
            f"{name}:{getattr(error, 'lineno', None) or 1}: this is not Python "
            f"({getattr(error, 'msg', 'it is nested too deeply')}). Correct it, or save the pairs "
            "with json.dump to a .json file."
        ) from None


def literal(code: ast.expr | str) -> Any:
    """A value as Python prints it, in the types that JSON has."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _as_json(ast.literal_eval(code))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise InputError(
            "This is more than strings, numbers, lists and dicts, and code is never run. Save the "
            "data with json.dump."
        ) from None


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_json(each) for key, each in value.items()}
    return list(map(_as_json, value)) if isinstance(value, list | tuple) else value
