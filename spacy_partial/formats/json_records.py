"""The objects in a JSON file, the types of their values, and which tool wrote them."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError, quote
from ..files import read_text
from .base import at

QUESTION = "spacy_partial"  # in the data of a Label Studio task that `ask` wrote
DOCCANO_KEYS = ("label", "labels", "entities", "annotations")
ANSWER_KEYS = ("entities", "spans", "answer", "answers", "response", "output")  # a model's

_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_VALUE = re.compile(r"\S")
_TEXTS = ("text", "content", "sentence", "document", "data")
_WRAPPERS = ("annotations", "examples", "data", "documents", "PubTator3")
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
    """The records of a file that is one object: under a key of their own, or in columns."""
    if not isinstance(value, dict) or any(isinstance(value.get(key), str) for key in _TEXTS):
        return value
    for key in _WRAPPERS:
        if isinstance(items := value.get(key), list) and not isinstance(value.get("data"), dict):
            return items
    columns = {
        k: list(each.values()) if isinstance(each, dict) else each for k, each in value.items()
    }
    tokens = columns.get("tokens")
    is_table = isinstance(tokens, list) and set(map(type, tokens)) == {list}
    if is_table and all(type(c) is list and len(c) == len(tokens or ()) for c in columns.values()):
        return [dict(zip(columns, row)) for row in zip(*columns.values())]
    return value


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
        return not any(key.startswith(("start", "begin")) for key in first)
    if isinstance(first, list):
        return opens_with_text(first) and list(map(type, first[1:3])) != [int, int]
    return isinstance(first, str)


def opens_with_text(span: list[Any]) -> bool:
    return bool(span) and isinstance(span[0], str) and not span[0].isdecimal()
