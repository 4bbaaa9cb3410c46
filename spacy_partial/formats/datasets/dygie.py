"""DyGIE's and PURE's documents: sentences of tokens, with the entities and relations of each."""

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

from ...errors import InputError, quote
from ..base import Reading, at
from ..exports.passes import Entry, Link, Marked, Pass, Tokens, tool_labels
from ..json_records import expect, listed, plain_meta, records

_LEFT_OUT = {
    "clusters": "Coreference clusters",
    "events": "Events",
    "predicted_ner": "Predicted entities",
    "predicted_relations": "Predicted relations",
}


def looks_like(record: dict[str, Any]) -> bool:
    sentences = record.get("sentences")
    has_words = isinstance(sentences, list) and bool(sentences) and isinstance(sentences[0], list)
    return has_words and "tokens" not in record and "text" not in record


def parse(path: Path, reading: Reading) -> Iterator[Entry]:
    for where, record in records(path, reading.encoding):
        with at(where):
            sentences = [
                [expect(word, str, "a token") for word in expect(each, list, "a sentence")]
                for each in expect(record.get("sentences"), list, "sentences")
            ]
            tokens = Tokens([word for sentence in sentences for word in sentence])
            firsts = list(accumulate(map(len, sentences), initial=0))
            spans = [
                Marked(start, end, labels, id=(start, end))
                for [(start, end)], labels in _items(record, "ner", 1, firsts, tokens)
            ]
            relations = list(_items(record, "relations", 2, firsts, tokens))
            for key, what in _LEFT_OUT.items():
                items = [each for each in listed(record, key) if isinstance(each, list)]
                n_items = len(items) if key == "clusters" else sum(map(len, items))
                reading.notes.count(f"{what} left out", where, n_items)
        seen = record.get("ner") is not None
        pass_ = Pass(where, spans, submitted=seen, exhaustive=seen)
        if record.get("relations") is not None:
            pass_.links = [Link(source, target, labels) for (source, target), labels in relations]
            ends = (extent for extents, _ in relations for extent in extents)
            pass_.add_bare_ends(
                (Marked(start, end, id=(start, end)) for start, end in ends), reading
            )
        starts = [tokens.offsets(k, k)[0] for k, each in zip(firsts, sentences) if each]
        meta = plain_meta(path, record)
        yield Entry(tokens.text, [pass_], meta, sentences=starts, words=tokens.words)


def _items(
    record: dict[str, Any], key: str, n_spans: int, firsts: list[int], tokens: Tokens
) -> Iterator[tuple[list[tuple[int, int]], tuple[str, ...]]]:
    """The offsets and the label of each entity or relation. Scores may follow the label."""
    by_sentence = listed(record, key)
    if by_sentence and len(by_sentence) != len(firsts) - 1:
        raise InputError(
            f"{key} has {len(by_sentence):,} lists for {len(firsts) - 1:,} sentences. Give one "
            "for each sentence, empty if it has none."
        )
    for k, items in enumerate(by_sentence):
        for item in expect(items, list, f"a sentence's {key}"):
            if not isinstance(item, list) or len(item) <= 2 * n_spans:
                raise InputError(
                    f"{quote(item)} cannot be under {key}. Give "
                    f"[{'first token, last token, ' * n_spans}label]."
                )
            edges = [expect(edge, int, "a token's index") for edge in item[: 2 * n_spans]]
            if not any(firsts[k] <= edge < firsts[k + 1] for edge in edges):
                raise InputError(
                    f"{quote(item)} is listed for sentence {k + 1}, which has the tokens "
                    f"{firsts[k]} to {firsts[k + 1] - 1}. Count tokens from the start of the "
                    "document, and not of the sentence."
                )
            extents = [tokens.offsets(*pair) for pair in zip(edges[::2], edges[1::2])]
            yield extents, tool_labels([expect(item[2 * n_spans], str, "a label")])
