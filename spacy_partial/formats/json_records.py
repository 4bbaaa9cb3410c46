"""The objects in a JSON file, the types of their values, and which tool wrote them."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError, quote
from ..files import read_text
from . import parquet
from .base import at

QUESTION = "spacy_partial"  # in the data of a Label Studio task that `ask` wrote
DOCCANO_KEYS = ("label", "labels", "entities", "annotations")
ANSWER_KEYS = ("entities", "spans", "answer", "answers", "response", "output")  # a model's
TEXT_KEYS = ("text", "content", "sentence", "document", "full_text")

_UNIT = "(_?(offset|char|idx|index|pos|position))?"
START = re.compile(f"(?i)(char_|entity_|span_)?(start|begin){_UNIT}")
END = re.compile(f"(?i)(char_|entity_|span_)?end{_UNIT}")
_BOTH = re.compile("(?i)(char_)?(span|pos|position|offsets?)")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_VALUE = re.compile(r"\S")
_TEXTS = (*TEXT_KEYS, "data")
_WRAPPERS = ("annotations", "examples", "data", "documents", "PubTator3")
_PARTS = ("tokens", "words", *ANSWER_KEYS)  # of one record, though their items have a text
Value = TypeVar("Value")
_WHOLE = re.compile(r"[0-9]{1,15}(\.0)?")
_TYPE_NAMES = {dict: "an object", list: "a list", str: "a string", int: "a whole number"}


def expect(value: Any, expected: type[Value], name: str) -> Value:
    if expected is int and type(value) in (float, str) and _WHOLE.fullmatch(str(value)):
        value = int(float(value))  # as data frames and forms write them
    if type(value) is not expected:
        raise InputError(f"Give {_TYPE_NAMES[expected]} for {name}, and not {quote(value)}.")
    return value


def records(path: Path, encoding: str, unwrap: bool = True) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object and its place."""
    for where, item in values(path, encoding, unwrap):
        with at(where):
            expect(item, dict, "each task")
        yield where, item


def values(path: Path, encoding: str, unwrap: bool = True) -> Iterator[tuple[str, Any]]:
    """Each record and its place. They may stand a line each, be indented, or be in a list."""
    if parquet.is_parquet(path):
        yield from parquet.rows(path)
        return
    text, decoder = read_text(path, encoding), json.JSONDecoder()
    line, start, end = 1, 0, 0
    while found := _VALUE.search(text, end):
        is_first = not end
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decoder.raw_decode(text, start)
            if _SURROGATE.search(text, start, end):
                json.dumps(value, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}:{error.lineno}: this is not JSON ({error.msg}, at column {error.colno}). "
                "Export the project again, as JSON or JSONL."
            ) from None
        except (RecursionError, ValueError):
            raise InputError(
                f"{path}:{line}: this is nested too deeply, or holds half of a surrogate pair or a "
                "number with thousands of digits. Correct it."
            ) from None
        if unwrap and is_first and not _VALUE.search(text, end):
            value = _unwrapped(value)
        if isinstance(value, list) and not is_pair(value):
            yield from ((f"{path}, item {n}", item) for n, item in enumerate(value, start=1))
        else:
            yield f"{path}:{line}", value


def _unwrapped(value: Any) -> Any:
    """The records of a file that is one object: under one key, each under its id, or in columns."""
    if not isinstance(value, dict) or any(isinstance(value.get(key), str) for key in _TEXTS):
        return value
    for key in _WRAPPERS:
        if isinstance(items := value.get(key), list) and not isinstance(value.get("data"), dict):
            return items
    columns = {
        k: list(each.values()) if isinstance(each, dict) else each for k, each in value.items()
    }
    lengths = {len(each) if isinstance(each, list) else 0 for each in columns.values()}
    for key, kind in (("tokens", list), ("text", str)):
        if len(lengths) == 1 and all(lengths) and set(map(type, columns.get(key, ()))) == {kind}:
            return [dict(zip(columns, row)) for row in zip(*columns.values())]
    parts = [each for each in value.values() if each]
    is_list = len(parts) == 1 and isinstance(parts[0], list)
    if is_list and value.keys().isdisjoint(_PARTS) and all(map(_has_text, parts[0])):
        return parts[0]
    if len(parts) > 1 and all(isinstance(each, dict) and _has_text(each) for each in parts):
        return [{"id": key, **each} for key, each in value.items() if each]
    return value


def _has_text(item: Any) -> bool:
    is_object = isinstance(item, dict)
    return bool(first_of(item, (*_TEXTS, "tokens"))) if is_object else is_pair(item)


def is_pair(item: Any) -> bool:
    """Whether this is a text followed by what is said of it."""
    is_two = isinstance(item, list) and len(item) == 2
    return is_two and isinstance(item[0], str) and isinstance(item[1], dict | list)


def first_of(record: dict[str, Any], keys: Iterable[str]) -> str:
    """The first of these keys that has a value, or else the empty string."""
    return next((key for key in keys if record.get(key) is not None), "")


def name_in(record: dict[str, Any], *keys: str) -> str | None:
    """A maker's name, under the first of these keys that has one. Tools also use numbers."""
    for key in keys or ("by",):
        value = record.get(key)
        if isinstance(value, dict):
            return name_in(value, "email", "username", "id")
        if value not in (None, ""):
            is_number = type(value) in (int, float)
            return str(value).removesuffix(".0") if is_number else expect(value, str, key).strip()
    return None


def listed(record: dict[str, Any], key: str) -> list[Any]:
    """The list under a key that may be absent or null."""
    return [] if record.get(key) is None else expect(record[key], list, key)


def plain_meta(path: Path, *records: Any) -> dict[str, Any]:
    """The file's name, and the strings and numbers in these objects."""
    items = (item for record in records if isinstance(record, dict) for item in record.items())
    return {"file": path.name, **{k: v for k, v in items if isinstance(v, str | int | float)}}


def lists_strings(answer: Any) -> bool:
    """Whether these are entities with no offsets."""
    if isinstance(answer, dict):
        return bool(answer)
    first = answer[0] if isinstance(answer, list) and answer else None
    if isinstance(first, dict):
        return not (offsets_in(first) or any(key.startswith(("start", "begin")) for key in first))
    if isinstance(first, list):
        return opens_with_text(first) and list(map(type, first[1:3])) != [int, int]
    return isinstance(first, str)


def offsets_in(item: dict[str, Any]) -> tuple[Any, Any] | None:
    """A span's start and end, under any of the names that scripts give them."""
    start, end, both = (
        next(
            (item[k] for k in sorted(item, key=len) if name.fullmatch(k) and item[k] is not None),
            None,
        )
        for name in (START, END, _BOTH)
    )
    if start is None and isinstance(both, list):
        is_two = len(both) == 2 and all(_WHOLE.fullmatch(str(each)) for each in both)
        return (both[0], both[1]) if is_two else None
    start = item.get("offset") if start is None and "length" in item else start
    if end is None and all(_WHOLE.fullmatch(str(each)) for each in (start, item.get("length"))):
        end = expect(start, int, "a span's start") + expect(item["length"], int, "length")
    return None if start is None else (start, end)


def opens_with_text(span: list[Any]) -> bool:
    return bool(span) and isinstance(span[0], str) and not span[0].isdecimal()
