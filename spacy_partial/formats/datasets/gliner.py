"""GLiNER's training data: tokens, and entities by their first and last token."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import InputError, quote
from ..base import Reading, at
from ..exports.passes import Entry, Marked, Pass, Tokens, tool_labels
from ..json_records import expect, listed, plain_meta, records

TOKENS_KEY = "tokenized_text"


def parse(path: Path, reading: Reading) -> Iterator[Entry]:
    for where, record in records(path, reading.encoding):
        with at(where):
            words = expect(record.get(TOKENS_KEY, record.get("tokens")), list, TOKENS_KEY)
            tokens = Tokens([expect(word, str, "a token") for word in words])
            spans = [_marked(item, tokens) for item in listed(record, "ner")]
            reading.notes.count("Relations left out", where, len(listed(record, "relations")))
        seen = record.get("ner") is not None
        pass_ = Pass(where, spans, submitted=seen, exhaustive=seen)
        yield Entry(tokens.text, [pass_], plain_meta(path, record), words=tokens.words)


def _marked(item: Any, tokens: Tokens) -> Marked:
    if not isinstance(item, list) or len(item) not in (3, 4):
        raise InputError(f"{quote(item)} is no entity. Give [first token, last token, label].")
    first, last = (expect(index, int, "a token's index") for index in item[:2])
    labels = item[2] if isinstance(item[2], list) else [item[2]]
    names = tool_labels([expect(label, str, "an entity's label") for label in labels])
    return Marked(*tokens.offsets(first, last), names)
