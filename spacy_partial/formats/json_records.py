"""The objects in a JSON file, the types of their values, and which tool wrote them."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError, quote
from ..files import read_text
from ..tasks import TASKS
from .base import at

QUESTION = "spacy_partial"  # in the data of a Label Studio task that `ask` wrote
DOCCANO_KEYS = ("label", "labels", "entities", "annotations")
ANSWER_KEYS = ("entities", "spans", "answer", "answers", "response", "output")  # a model's

_VALUE = re.compile(r"\S")
_SAMPLE = 1_000  # records in which a tool is looked for
Value = TypeVar("Value")
_WHOLE = re.compile(r"[0-9]{1,15}(\.0)?")
_TYPE_NAMES = {dict: "an object", list: "a list", str: "a string", int: "a whole number"}


def expect(value: Any, expected: type[Value], name: str) -> Value:
    if expected is int and type(value) in (float, str) and _WHOLE.fullmatch(str(value)):
        value = int(float(value))  # as data frames and forms write them
    if type(value) is not expected:
        raise InputError(f"Give {_TYPE_NAMES[expected]} for {name}, and not {quote(value)}.")
    return value


def records(path: Path, encoding: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object and its place. They may stand a line each, be indented, or be in a list."""
    text, decoder = read_text(path, encoding), json.JSONDecoder()
    line, start, end = 1, 0, 0
    while found := _VALUE.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}:{error.lineno}: this is not JSON ({error.msg}, at column {error.colno}). "
                "Export the project again, as JSON or JSONL."
            ) from None
        except (RecursionError, ValueError):
            raise InputError(
                f"{path}:{line}: this is nested too deeply, or holds a number with thousands of "
                "digits. Correct it."
            ) from None
        is_list = isinstance(value, list)
        for number, item in enumerate(value if is_list else [value], start=1):
            where = f"{path}, item {number}" if is_list else f"{path}:{line}"
            with at(where):
                expect(item, dict, "each task")
            yield where, item


def name_in(record: dict[str, Any], *keys: str) -> str | None:
    """A maker's name, under the first of these keys that has one. Tools also use numbers."""
    for key in keys or ("by",):
        value = record.get(key)
        if isinstance(value, dict):
            return name_in(value, "email", "username", "id")
        if value not in (None, ""):
            return str(value) if type(value) is int else expect(value, str, key).strip()
    return None


def listed(record: dict[str, Any], key: str) -> list[Any]:
    """The list under a key that may be absent or null."""
    return [] if record.get(key) is None else expect(record[key], list, key)


def plain_meta(path: Path, *records: Any) -> dict[str, Any]:
    """The file's name, and the strings and numbers in these objects."""
    items = (item for record in records if isinstance(record, dict) for item in record.items())
    return {"file": path.name, **{k: v for k, v in items if isinstance(v, str | int | float)}}


def tool_of(path: Path, encoding: str) -> str | None:
    """The format of a JSON file that is an annotation tool's export."""
    try:
        for _, record in islice(records(path, encoding), _SAMPLE):
            if QUESTION in record:
                return "label-studio"
            if not record.keys().isdisjoint(["start", "version", *TASKS]):
                return None
            if tool := _tool(record):
                return tool
    except InputError:  # the reader will say what is wrong
        pass
    return None


def _tool(record: dict[str, Any]) -> str | None:
    task = record["task"] if isinstance(record.get("task"), dict) else record
    is_task = isinstance(task.get("data"), dict) and "text" not in task
    if is_task or {"annotation_id", "annotator"} <= record.keys():
        return "label-studio"
    if record.get("answer") in ("accept", "reject", "ignore"):
        return None if record.keys().isdisjoint(["spans", "_input_hash"]) else "prodigy"
    answers = [record[key] for key in ANSWER_KEYS if key in record]
    if "text" in record and any(map(_lists_strings, answers)):
        return "strings"
    for key in DOCCANO_KEYS:
        if isinstance(spans := record.get(key), list) and spans:
            if isinstance(spans[0], dict) and "labels" in spans[0]:
                return "label-studio"
            if isinstance(spans[0], list) or (
                isinstance(spans[0], dict) and "start_offset" in spans[0]
            ):
                return "doccano"
    return None


def _lists_strings(answer: Any) -> bool:
    """Whether these are entities with no offsets."""
    if isinstance(answer, dict):
        return bool(answer)
    first = answer[0] if isinstance(answer, list) and answer else None
    if isinstance(first, dict):
        return not any(key.startswith("start") for key in first)
    return isinstance(first, str) or (
        isinstance(first, list) and list(map(type, first[:1])) == [str]
    )
