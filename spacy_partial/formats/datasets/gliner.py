"""GLiNER's training data: tokens, and entities by their first and last token."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError, quote
from ..base import Reading, at
from ..exports.passes import Entry, Link, Marked, Pass, Tokens, tool_labels
from ..json_records import expect, listed, plain_meta, records

TOKENS_KEY = "tokenized_text"


def parse(path: Path, reading: Reading) -> Iterator[Entry]:
    for where, record in records(path, reading.encoding):
        with at(where):
            words = expect(record.get(TOKENS_KEY, record.get("tokens")), list, TOKENS_KEY)
            tokens = Tokens([expect(word, str, "a token") for word in words])
            spans = [_marked(item, tokens) for item in listed(record, "ner")]
            links = [_link(item, spans) for item in listed(record, "relations")]
        seen = record.get("ner") is not None
        pass_ = Pass(where, spans, submitted=seen, exhaustive=seen)
        pass_.links = None if record.get("relations") is None else links
        yield Entry(tokens.text, [pass_], plain_meta(path, record), words=tokens.words)


def _marked(item: Any, tokens: Tokens) -> Marked:
    if not isinstance(item, list) or len(item) not in (3, 4):
        raise InputError(f"{quote(item)} is no entity. Give [first token, last token, label].")
    first, last = (expect(index, int, "a token's index") for index in item[:2])
    labels = item[2] if isinstance(item[2], list) else [item[2]]
    names = tool_labels([expect(label, str, "an entity's label") for label in labels])
    return Marked(*tokens.offsets(first, last), names, id=(first, last))


def _link(item: Any, spans: list[Marked]) -> Link:
    """[source, target, label] counts the entities. GLiREL gives each end's tokens instead."""
    if isinstance(item, dict):
        ends = (expect(item.get(key), dict, key).get("position") for key in ("head", "tail"))
        source, target = (
            tuple(expect(n, int, "a position") for n in expect(end, list, "position"))
            for end in ends
        )
        return Link(
            source, target, tool_labels([expect(item.get("relation_text"), str, "relation_text")])
        )
    if not isinstance(item, list) or len(item) != 3:
        raise InputError(
            f"{quote(item)} is no relation. Give [entity's number, entity's number, label]."
        )
    numbers = (expect(number, int, "an entity's number") for number in item[:2])
    first, second = (spans[k].id if 0 <= k < len(spans) else k for k in numbers)
    return Link(first, second, tool_labels([expect(item[2], str, "a relation's label")]))
