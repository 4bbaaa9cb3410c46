"""SpERT's sentences: tokens, entities by their tokens, and relations between those entities.

Nested GENIA and ACE are passed around in the same shape, under OneIE's names.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError, quote
from ..base import Reading, at
from ..exports.passes import Entry, Link, Marked, Pass, Tokens, tool_labels
from ..json_records import expect, first_of, listed, plain_meta, records

_ENTITIES = ("entities", "entity_mentions")
_RELATIONS = ("relations", "relation_mentions")
_LABELS = ("type", "entity_type", "relation_type", "label")


def looks_like(record: dict[str, Any]) -> bool:
    """Beside a text, or with a `label` as its only name, an entity may count characters."""
    entities = record.get(first_of(record, _ENTITIES))
    if not isinstance(record.get("tokens"), list) or not isinstance(entities, list):
        return False
    if "entity_mentions" in record or not entities:
        return "entity_mentions" in record or ("relations" in record and "text" not in record)
    keys = entities[0] if isinstance(entities[0], dict) else ()
    return "start" in keys and ("type" in keys or "relations" in record) and "text" not in record


def parse(path: Path, reading: Reading) -> Iterator[Entry]:
    for where, record in records(path, reading.encoding):
        entities, relations = first_of(record, _ENTITIES), first_of(record, _RELATIONS)
        if "tokens" not in record and isinstance(record.get(entities), dict):
            reading.notes.count("Lists of the types skipped", where)
            continue
        with at(where):
            words = expect(record.get("tokens"), list, "tokens")
            tokens = Tokens([expect(word, str, "a token") for word in words])
            items = [expect(item, dict, "an entity") for item in listed(record, entities)]
            spans = [_marked(item, k, tokens) for k, item in enumerate(items)]
            numbers = {str(item["id"]): k for k, item in enumerate(items) if "id" in item}
            links = [
                _link(expect(r, dict, "a relation"), numbers) for r in listed(record, relations)
            ]
            reading.notes.count("Events left out", where, len(listed(record, "event_mentions")))
        seen = bool(entities)
        pass_ = Pass(where, spans, seen, exhaustive=seen, links=links if relations else None)
        yield Entry(tokens.text, [pass_], plain_meta(path, record), words=tokens.words)


def _labels(item: dict[str, Any]) -> tuple[str, ...]:
    return tool_labels([expect(item.get(first_of(item, _LABELS)), str, "type")])


def _marked(item: dict[str, Any], number: int, tokens: Tokens) -> Marked:
    first, stop = (expect(item.get(key), int, f"an entity's {key}") for key in ("start", "end"))
    start, end = tokens.offsets(first, stop - 1)
    covered, stated = tokens.text[start:end], item.get("text")
    if isinstance(stated, str) and "".join(stated.split()) != "".join(covered.split()):
        raise InputError(
            f"The tokens {first} up to {stop} are {quote(covered)}, but the entity's text is "
            f"{quote(stated)}. Count tokens from 0, and give as the end the one after the last."
        )
    return Marked(start, end, _labels(item), id=number)


def _link(item: dict[str, Any], numbers: dict[str, int]) -> Link:
    if "arguments" not in item:
        head, tail = (expect(item.get(key), int, f"a relation's {key}") for key in ("head", "tail"))
        return Link(head, tail, _labels(item))
    arguments = [expect(each, dict, "an argument") for each in listed(item, "arguments")]
    if len(arguments) != 2:
        raise InputError(f"A relation has {len(arguments)} arguments. Give it two.")
    if str(arguments[0].get("role")).endswith("2"):
        arguments.reverse()
    source, target = (str(each.get("entity_id")) for each in arguments)
    return Link(numbers.get(source, source), numbers.get(target, target), _labels(item))
