"""The formats with a tag for each token: CoNLL columns, and Hugging Face's lists."""

import io
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from ...annotation import Mark
from ...annotation.kinds import SPAN, TAG
from ...annotation.origin import describe_document
from ...errors import InputError, quote
from ...registry import DEFAULT_TASK
from ...tasks import Task
from ..base import from_extra
from ..sheets import tab_cells
from .plain import Labelled, Plain, is_likely

Tags = tuple[str, ...]  # the BILUO tags that a token may have; empty if it is unknown

_OPEN = {"B": "BU", "I": "IL"}  # in a mark, B and I do not say whether the span goes on
_BREAKS = {*",\t\r\n"}
_AS_BIO = {"U": "B", "L": "I"}


def conll(plains: Sequence[Plain], task: Task) -> str:
    """BIO, unless a span ends beside an unknown token, which only BILUO can say."""
    levels = [_levels(plain) if task.nests else [plain.spans] for plain in plains]
    depth = max([1 + task.nests, *map(len, levels)])
    columns = [
        [
            _tags(plain, task, spans, k == 0)
            for k, spans in enumerate([*of_doc, *[[]] * depth][:depth])
        ]
        for plain, of_doc in zip(plains, levels)
    ]
    as_bio = task.finds_spans and not any(_needs_ends(tags) for each in columns for tags in each)
    if task.finds_spans and not as_bio:
        plains[0].notes.say(
            "The tags are BILUO, since BIO cannot end a span before an unknown tag."
        )
    documents = [list(_sentences(plain, each, as_bio)) for plain, each in zip(plains, columns)]
    opening = "-DOCSTART-" + "\tO" * depth + "\n\n" if any(each[1:] for each in documents) else ""
    return "".join(opening + "".join(sentences) for sentences in documents)


def huggingface(plains: Sequence[Plain], task: Task) -> list[dict[str, Any]]:
    name = DEFAULT_TASK if task.nests else task.name if task.finds_spans else "pos"
    records = []
    for number, plain in enumerate(plains):
        outer, *inner = _levels(plain)
        tags = _tags(plain, task, outer, True)
        for span in (span for level in inner for span in level):
            plain.count("Spans left out, since a token has one tag and they overlap another")
            for k in _tokens_of(plain, span.start, span.end):
                tags[k] = () if tags[k] == ("O",) else tags[k]
        tags = list(map(_bio, tags)) if task.finds_spans else tags
        plain.count("Sets of tags, written as null", sum(len(each) > 1 for each in tags))
        single = [each[0] if len(each) == 1 else None for each in tags]
        records.append({"id": str(number), "tokens": plain.words, f"{name}_tags": single})
    return records


def parquet(records: list[dict[str, Any]]) -> bytes:
    file = io.BytesIO()
    from_extra("pyarrow.parquet").write_table(
        from_extra("pyarrow").Table.from_pylist(records), file
    )
    return file.getvalue()


def _levels(plain: Plain) -> list[list[Labelled]]:
    """Each span goes on the first level that has room for it."""
    levels: list[list[Labelled]] = [[]]
    for span in plain.spans:
        level = next((each for each in levels if not each or each[-1].end <= span.start), None)
        if level is None:
            levels.append(level := [])
        level.append(span)
    return levels


def _tokens_of(plain: Plain, start: int, end: int) -> range:
    """Those that these characters touch."""
    first = bisect_right(plain.tokens, start, key=lambda token: token[1])
    return range(first, bisect_left(plain.tokens, end, key=lambda token: token[0]))


def _tags(plain: Plain, task: Task, spans: Sequence[Labelled], is_first: bool) -> list[Tags]:
    tags: list[Tags] = [() if 0 in plain.known[a:b] else ("O",) for a, b in plain.tokens]
    written = set()
    for mark in plain.rest if is_first and not task.nests else ():
        tokens = _tokens_of(plain, mark.start, mark.end)
        is_exact = tokens and (plain.tokens[tokens[0]][0], plain.tokens[tokens[-1]][1]) == mark[1:3]
        if is_exact and (said := _said(mark, len(tokens), task)):
            written.add(mark)
            for k, ours in zip(tokens, said):
                tags[k] = tuple(tag for tag in tags[k] if tag in ours) or ours
    plain.rest = [mark for mark in plain.rest if mark not in written]
    for span in spans:
        tokens = _tokens_of(plain, span.start, span.end)
        tags[tokens.start : tokens.stop] = _of_span(len(tokens), (span.label,))
    return tags


def _said(mark: Mark, n_tokens: int, task: Task) -> list[Tags]:
    """The mark as tags, if tags can say just that."""
    if is_likely(mark) and mark.kind == SPAN.name:
        return _of_span(n_tokens, mark.labels)
    if not is_likely(mark) or mark.kind != TAG.name or n_tokens > 1:
        return []
    if not task.finds_spans:
        return [mark.labels]
    return [tuple(first + tag[1:] for tag in mark.labels for first in _OPEN.get(tag[0], tag[0]))]


def _of_span(n_tokens: int, labels: Sequence[str]) -> list[Tags]:
    prefixes = "U" * n_tokens if n_tokens < 2 else f"B{'I' * (n_tokens - 2)}L"
    return [tuple(f"{prefix}-{label}" for label in labels) or (prefix,) for prefix in prefixes]


def _bio(tags: Tags) -> Tags:
    return tuple(dict.fromkeys(_AS_BIO.get(tag[0], tag[0]) + tag[1:] for tag in tags))


def _needs_ends(tags: list[Tags]) -> bool:
    return any(
        token and all(tag[0] in "LU" for tag in token) and (not after or "I" in _firsts(after))
        for token, after in pairwise(tags)
    )


def _firsts(tags: Tags) -> set[str]:
    return {tag[0] for tag in _bio(tags)}


def _sentences(plain: Plain, columns: list[list[Tags]], as_bio: bool) -> Iterator[str]:
    """A span that crosses the end of a sentence joins it to the next."""
    starts = {token.idx for token in plain.doc if token.is_sent_start}
    rows, previous = "", 0
    for (start, end), *cells in zip(plain.tokens, *columns):
        opens = not starts.isdisjoint(range(previous, start + 1))
        goes_on = any(tag[:2] in ("I-", "L-") or tag in "IL" for cell in cells for tag in cell)
        if rows and opens and not goes_on:
            yield rows + "\n"
            rows = ""
        word, previous = " ".join(plain.text[start:end].split()), end
        if tab_cells(word) != [word]:  # it would pass for a spreadsheet's quoted cell
            word = '"' + word.replace('"', '""') + '"'
        for tag in (tag for cell in cells for tag in cell if tag[1:2] == "-" and _BREAKS & {*tag}):
            raise InputError(
                f"{describe_document(plain.doc)} has the label {quote(tag[2:])}, and in columns a "
                "comma makes a set, and a tab or a line break ends a cell. Rename the label, or "
                "choose another --format."
            )
        shown = ("|".join(_bio(cell) if as_bio else cell) or "_" for cell in cells)
        rows += "\t".join([word, *shown]) + "\n"
    if rows:
        yield rows + "\n"
