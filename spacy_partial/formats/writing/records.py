"""The formats with a JSON record for each text."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...annotation.kinds import REJECT
from ...tasks import Task
from ..datasets.gliner import TOKENS_KEY
from ..exports.label_studio import UNFINISHED
from .plain import Labelled, Plain, tool_label

Json = dict[str, Any]


def pairs(plains: Sequence[Plain], task: Task) -> Iterator[list[Any]]:
    """As `Example.from_dict` takes them. Entities cannot overlap there, and a span group can."""
    for plain in plains:
        spans = [[start, end, tool_label(label)] for start, end, label in plain.spans]
        yield [plain.text, {"spans": {"sc": spans}} if task.nests else {"entities": spans}]


def gliner(plains: Sequence[Plain], task: Task) -> Iterator[Json]:
    for plain in plains:
        spans = zip(_token_edges(plain), plain.spans)
        entities = [[*edges, tool_label(span.label)] for edges, span in spans]
        record: Json = {TOKENS_KEY: plain.words}
        record["ner"] = entities
        if plain.relations is not None:
            record["relations"] = [[*each[:2], tool_label(each.label)] for each in plain.relations]
        yield record


def doccano(plains: Sequence[Plain], task: Task) -> Iterator[Json]:
    """A project with relations imports another shape than one without."""
    for plain in plains:
        record: Json = {"text": plain.text, "meta": plain.meta}
        if plain.relations is None:
            yield record | {"label": [[*span[:2], tool_label(span.label)] for span in plain.spans]}
            continue
        record["entities"] = [
            {"id": k, "start_offset": start, "end_offset": end, "label": tool_label(label)}
            for k, (start, end, label) in enumerate(plain.spans)
        ]
        record["relations"] = [
            {"id": k, "from_id": source, "to_id": target, "type": tool_label(label)}
            for k, (source, target, label) in enumerate(plain.relations)
        ]
        yield record


def label_studio(plains: Sequence[Plain], task: Task) -> Iterator[Json]:
    """An annotation is a finished one, so the marks of other texts are shown as predictions."""
    for plain in plains:
        result: list[Json] = [
            {
                "id": f"span{k}",
                "from_name": "label",
                "to_name": "text",
                "type": "labels",
                "value": _offsets(plain, span) | {"labels": [tool_label(span.label)]},
            }
            for k, span in enumerate(plain.spans)
        ]
        result += [
            {
                "type": "relation",
                "from_id": f"span{source}",
                "to_id": f"span{target}",
                "direction": "right",
                "labels": [tool_label(label)],
            }
            for source, target, label in plain.relations or ()
        ]
        record: Json = {"data": {"text": plain.text, **plain.meta}}
        if plain.is_finished:
            record["annotations"] = [{"result": result}]
        elif result:
            record["predictions"] = [{"model_version": UNFINISHED, "result": result}]
        yield record


def prodigy(plains: Sequence[Plain], task: Task) -> Iterator[Json]:
    """A finished text is a manual task. Binary tasks say nothing of the rest of theirs."""
    for plain in plains:
        record: Json = {"text": plain.text, "meta": plain.meta}
        rejections = [m for m in plain.rest if m.kind == REJECT.name and not plain.is_finished]
        if plain.is_finished or plain.spans:
            yield record | _accepted(plain, task)
        elif not rejections:
            yield record
        plain.rest = [mark for mark in plain.rest if not (rejections and mark.kind == REJECT.name)]
        for mark in rejections:
            for label in mark.labels or ("",):
                span = _offsets(plain, Labelled(mark.start, mark.end, label))
                spans = [span | {"label": tool_label(label)}]
                yield record | {"spans": spans, "answer": "reject", "_view_id": "ner"}


def _accepted(plain: Plain, task: Task) -> Json:
    tokens = [
        {
            "text": plain.text[start:end],
            "start": start,
            "end": end,
            "id": k,
            "ws": plain.text[end : end + 1].isspace(),
        }
        for k, (start, end) in enumerate(plain.tokens)
    ]
    spans = [
        _offsets(plain, span)
        | {"token_start": first, "token_end": last, "label": tool_label(span.label)}
        for span, (first, last) in zip(plain.spans, _token_edges(plain))
    ]
    record: Json = {"tokens": tokens, "spans": spans, "answer": "accept"}
    view = "spans_manual" if task.nests else "ner_manual"
    if plain.relations is not None:
        view = "relations"
        record["relations"] = [
            {
                "head": spans[source]["token_end"],
                "child": spans[target]["token_end"],
                "head_span": spans[source],
                "child_span": spans[target],
                "label": tool_label(label),
            }
            for source, target, label in plain.relations
        ]
    return record | {"_view_id": view if plain.is_finished else "ner"}


def _offsets(plain: Plain, span: Labelled) -> Json:
    return {"start": span.start, "end": span.end, "text": plain.text[span.start : span.end]}


def _token_edges(plain: Plain) -> list[tuple[int, int]]:
    """The first and the last token of each span."""
    firsts = {start: k for k, (start, _) in enumerate(plain.tokens)}
    lasts = {end: k for k, (_, end) in enumerate(plain.tokens)}
    return [(firsts[span.start], lasts[span.end]) for span in plain.spans]
