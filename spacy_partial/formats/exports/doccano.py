"""doccano's JSONL, under the key names of all its versions."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError, listing, quote
from ..base import Reading, at
from ..json_records import DOCCANO_KEYS, expect, listed, name_in, plain_meta, records
from .passes import Entry, Link, Marked, Pass, tool_labels

_LEFT_OUT = {"cats": "Labels of whole texts", "Comments": "Comments"}


def parse(path: Path, reading: Reading) -> Iterator[Entry]:
    found = list(records(path, reading.encoding))
    span_key = _span_key([record for _, record in found], path, reading)
    for where, record in found:
        with at(where):
            text_key = "text" if "text" in record else "data"
            if not isinstance(record.get(text_key), str):
                raise InputError(
                    f"There is no text among the keys {quote(list(record))}. Check the --format."
                )
            by_user = defaultdict(list)
            for item in _items(record, span_key):
                if span := _marked(item, record[text_key], where, reading):
                    by_user[name_in(item, "user") if isinstance(item, dict) else None].append(span)
                else:
                    reading.notes.count("Labels of whole texts left out", where)
            for key, value in record.items():
                if key in (span_key, "relations"):
                    continue
                if key in DOCCANO_KEYS and (items := _items(record, key)):
                    what = f"Spans under the key {quote(key)} left out (see --column)"
                    what = what if _is_span(items[0]) else "Labels of whole texts left out"
                    reading.notes.count(what, where, len(items))
                elif isinstance(value, list):
                    what = _LEFT_OUT.get(key, f"Items under the key {quote(key)}")
                    reading.notes.count(f"{what} left out", where, len(value))
            links = [_link(item) for item in listed(record, "relations")]
        # Only old versions say who approved a text. Otherwise its spans show that it was seen.
        passes = [Pass(where, spans, submitted=True, by=user) for user, spans in by_user.items()]
        unmarked = Pass(where, submitted=bool(record.get("annotation_approver")))
        passes = passes or [unmarked]
        if record.get("relations") is not None:
            owners = {span.id: k for k, pass_ in enumerate(passes) for span in pass_.spans}
            for k, pass_ in enumerate(passes):
                pass_.links = [link for link in links if owners.get(link.source, 0) == k]
        others = {key: value for key, value in record.items() if key != text_key}
        meta = plain_meta(path, others, record.get("meta"), record.get("metadata"))
        identity = record.get("id", record.get("doc_id"))
        identity = None if identity is None else str(identity)
        yield Entry(record[text_key], passes, meta, identity, graphemes=True)


def _span_key(found: list[dict[str, Any]], path: Path, reading: Reading) -> str:
    """doccano gives back what was imported beside a text, also under a key such as entities."""
    held = {key: [r[key] for r in found if isinstance(r.get(key), list)] for key in DOCCANO_KEYS}
    if reading.column:
        if not any(isinstance(record.get(reading.column), list) for record in found):
            keys = listing(key for key, lists in held.items() if lists) or "it has none"
            raise InputError(
                f"{path} has no list under {quote(reading.column)}. Give --column the key with "
                f"the spans: {keys}."
            )
        return reading.column
    # Versions that export comments put them last, after the project's own labels.
    for record in found[:1]:
        own = [key for key in record if held.get(key)]
        if list(record)[-1:] == ["Comments"] and own and own[-1] in ("label", "entities"):
            return own[-1]
    with_spans = [key for key in held if any(each and _is_span(each[0]) for each in held[key])]
    if "entities" in with_spans and any("relations" in record for record in found):
        return "entities"
    return next(iter(with_spans), DOCCANO_KEYS[0])


def _is_span(item: Any) -> bool:
    return isinstance(item, list) or (isinstance(item, dict) and set(item) - {"user"} != {"label"})


def _link(item: Any) -> Link:
    relation = expect(item, dict, "a relation")
    ends = (name_in(relation, f"{end}_id") for end in ("from", "to"))
    label = name_in(relation, "type", "label") or ""
    return Link(next(ends), next(ends), tool_labels([label]))


def _items(record: dict[str, Any], key: str) -> list[Any]:
    return [record[key]] if isinstance(record.get(key), str | int) else listed(record, key)


def _marked(item: Any, whole: str, where: str, reading: Reading) -> Marked | None:
    """None for a label of the whole text."""
    if isinstance(item, dict) and not item.keys().isdisjoint(["start_offset", "start"]):
        start, end = (item.get(f"{key}_offset", item.get(key)) for key in ("start", "end"))
        label, text = item.get("label"), item.get("text")
        name = name_in(item, "id")
    elif isinstance(item, list):
        if len(item) not in (3, 4):
            raise InputError(f"{quote(item)} is no span. Give [start, end, label].")
        has_id = len(item) == 4 and isinstance(item[2], int)
        start, end, label, text = [*item[has_id:], None][:4]
        if isinstance(text, str) and type(start) is type(end) is int and whole[start:end] == label:
            label, text = text, label
        name = str(item[0]) if has_id else None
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
        id=name,
    )
