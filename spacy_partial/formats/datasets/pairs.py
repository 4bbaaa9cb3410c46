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
from ..json_records import (
    TEXT_KEYS,
    expect,
    first_of,
    is_pair,
    listed,
    offsets_in,
    plain_meta,
    values,
)

SPAN_KEYS = ("entities", "spans", "ents", "annotations", "annotation", "labels", "label", "tags")
PYTHON = re.compile(
    r"""^[ \t]*(\w+ *= *)?(\[\s*)?[(\[]\s*u?["'].*["']\s*,\s*\{\s*["']entities""", re.M
)

LABEL_KEYS = (
    *("label", "labels", "type", "types", "entity_type", "entity_types", "entity_label"),
    *("entity_labels", "entity_group", "category", "class", "entity", "tag"),
)
_TUPLES = re.compile(rb"(\xef\xbb\xbf)?\s*(\w+ *= *)?(\[\s*)?\(")
_DRIFT = 20  # characters
_FORM = 'Write ["text", {"entities": [[start, end, "LABEL"]]}].'


def parse(path: Path, reading: Reading) -> Iterator[Entry]:
    is_python = path.suffix.lower() in (".py", ".txt") or opens_with_tuple(path)
    for where, item in (_literals if is_python else values)(path, reading.encoding):
        if item is None:  # as NER Annotator writes a text that was skipped
            reading.notes.count("Empty records left out", where)
            continue
        with at(where):
            yield _entry(item, path, where, reading)


def opens_with_tuple(path: Path) -> bool:
    """What Python prints is often saved under the name of JSON."""
    with path.open("rb") as file:
        return bool(_TUPLES.match(file.read(200)))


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
    if wrapper := wrapper_of_entities(record):
        record = {k: v for k, v in record.items() if k != wrapper} | record[wrapper]
    if isinstance(record.get("spans"), dict):  # spaCy's span groups
        record = record | {
            "spans": [s for k in record["spans"] for s in listed(record["spans"], k)]
        }
    keys = [key for key in SPAN_KEYS if isinstance(record.get(key), list)]
    if "tags" in keys and not any(isinstance(each, list | dict) for each in record["tags"]):
        keys.remove("tags")  # of the whole text
    for key, value in record.items():
        if key not in keys and isinstance(value, list | dict) and key not in ("meta", "metadata"):
            reading.notes.count(f"Items under the key {quote(key)} left out", where, len(value))
        elif key == SPAN_KEYS[0] and key not in keys and value is not None:
            expect(value, list, key)
    spans = [span for key in keys for each in record[key] for span in spans_in(each, text)]
    # Only spaCy's own form is known to list every entity.
    pass_ = Pass(where, spans, submitted=bool(keys), exhaustive=bool(keys) and is_pair(item))
    return Entry(text, [pass_], plain_meta(path, record, record.get("meta")))


def wrapper_of_entities(record: dict[str, Any]) -> str:
    """The key of spaCy's {"entities": ...} within a record that has no entities of its own."""
    held = (k for k in SPAN_KEYS if isinstance(record.get(k), dict) and SPAN_KEYS[0] in record[k])
    return "" if isinstance(record.get(SPAN_KEYS[0]), list) else next(held, "")


def spans_in(item: Any, text: str) -> Iterator[Marked]:
    """An entity with offsets, as a list or an object. Dataturks gives one several places."""
    if isinstance(item, list) and len(item) in (3, 4):
        numbers = [value for value in item if not isinstance(value, str)] or item[:2]
        names = [value for value in item if value not in numbers]
        if len(numbers) == 2 and names:
            # Of two strings, one before the offsets is usually the words.
            names = names[::-1] if item[0] is names[0] else names
            yield _marked(numbers[0], numbers[1], names, None, text)
            return
    elif isinstance(item, dict):
        names = [item[key] for key in LABEL_KEYS if item.get(key) is not None] or [None]
        for point in listed(item, "points"):
            last = expect(expect(point, dict, "a point").get("end"), int, "a span's end")
            yield _marked(point.get("start"), last + 1, names, point.get("text"), text)
        if offsets := offsets_in(item):
            yield _marked(*offsets, names, item.get("text"), text)
        if offsets or item.get("points"):
            return
    raise InputError(
        f"{quote(item)} is no entity with offsets. {_FORM} For entities given by their words, use "
        "--format strings; for a tag on each token, --format huggingface."
    )


def _marked(start: Any, end: Any, names: list[Any], stated: Any, text: str) -> Marked:
    start, end = expect(start, int, "a span's start"), expect(end, int, "a span's end")
    label = _label_among(names, start, end, text)
    labels = label if isinstance(label, list) else [label]
    return Marked(
        start,
        end,
        tool_labels([expect(each, str, "a span's label") for each in labels]),
        None if stated is None else expect(stated, str, "a span's text"),
    )


def _label_among(names: list[Any], start: int, end: int, text: str) -> Any:
    """The first that is not the span's words, which scripts put before or after the label."""

    def is_words(name: Any) -> bool:
        # The offsets may count other units, or include the last character.
        near = text[max(start - _DRIFT, 0) : end + 1]
        return isinstance(name, str) and abs(len(name) - (end - start)) < 2 and name in near

    return next((name for name in names if not is_words(name)), names[0])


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
