"""doccano's JSONL, under the key names of all its versions."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError, listing, quote
from ..base import Reading, at
from ..json_records import DOCCANO_KEYS, expect, listed, name_in, plain_meta, records
from .passes import Entry, Marked, Pass, tool_labels

_LEFT_OUT = {"relations": "Relations", "cats": "Labels of whole texts", "Comments": "Comments"}


def parse(path: Path, reading: Reading) -> Iterator[Entry]:
    for where, record in records(path, reading.encoding):
        with at(where):
            text_key = "text" if "text" in record else "data"
            if not isinstance(record.get(text_key), str):
                raise InputError(
                    f"There is no text among the keys {quote(list(record))}. Check the --format."
                )
            by_user = defaultdict(list)
            for item in (item for key in DOCCANO_KEYS for item in _items(record, key)):
                if span := _marked(item, where, reading):
                    by_user[name_in(item, "user") if isinstance(item, dict) else None].append(span)
                else:
                    reading.notes.count("Labels of whole texts left out", where)
            for key, value in record.items():
                if isinstance(value, list) and key not in DOCCANO_KEYS:
                    what = _LEFT_OUT.get(key, f"Items under the key {quote(key)}")
                    reading.notes.count(f"{what} left out", where, len(value))
        # Only old versions say who approved a text. Otherwise its spans show that it was seen.
        passes = [Pass(where, spans, submitted=True, by=user) for user, spans in by_user.items()]
        unmarked = Pass(where, submitted=bool(record.get("annotation_approver")))
        others = {key: value for key, value in record.items() if key != text_key}
        meta = plain_meta(path, others, record.get("meta"), record.get("metadata"))
        identity = record.get("id", record.get("doc_id"))
        identity = None if identity is None else str(identity)
        yield Entry(record[text_key], passes or [unmarked], meta, identity)


def _items(record: dict[str, Any], key: str) -> list[Any]:
    return [record[key]] if isinstance(record.get(key), str | int) else listed(record, key)


def _marked(item: Any, where: str, reading: Reading) -> Marked | None:
    """None for a label of the whole text."""
    if isinstance(item, dict) and not item.keys().isdisjoint(["start_offset", "start"]):
        start, end = (item.get(f"{key}_offset", item.get(key)) for key in ("start", "end"))
        label, text = item.get("label"), item.get("text")
    elif isinstance(item, list):
        if len(item) not in (3, 4):
            raise InputError(f"{quote(item)} is no span. Give [start, end, label].")
        has_id = len(item) == 4 and isinstance(item[2], int)
        start, end, label, text = [*item[has_id:], None][:4]
    elif isinstance(item, dict) and "label" not in item:
        raise InputError(
            f"A span has the keys {listing(item)}, and no start_offset. Check the --format."
        )
    else:
        return None
    if type(label) is int:
        what = (
            "Spans whose label is doccano's number for it. Export as JSONL(Text-Labels) for names"
        )
        reading.notes.count(what, where)
        label = str(label)
    return Marked(
        expect(start, int, "a span's start"),
        expect(end, int, "a span's end"),
        tool_labels([expect(label, str, "label")]),
        None if text is None else expect(text, str, "a span's text"),
    )
