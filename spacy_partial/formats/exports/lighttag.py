"""LightTag's JSON export: examples with annotations, who made them, and how they were reviewed."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

from ..base import Reading, at
from ..json_records import expect, first_of, listed, name_in, plain_meta, records
from .passes import ACCEPT, REJECT, Entry, Link, Marked, Pass, tool_labels

TAG_KEYS = ("tag_name", "tag")
_SPAN_ID = "tagged_token_id"
MAKER_KEYS = ("human_annotations", "annotated_by")


def parse(path: Path, reading: Reading) -> Iterator[Entry]:
    for place, export in records(path, reading.encoding, unwrap=False):
        with at(place):
            examples = listed(export, "examples") if "examples" in export else [export]
            nodes = [expect(node, dict, "a relation") for node in listed(export, "relations")]
            links = _links(nodes)
        unplaced = {link for each in links.values() for link in each}
        for number, example in enumerate(examples, start=1):
            where = f"{path}, example {number}" if "examples" in export else place
            with at(where):
                text = expect(expect(example, dict, "an example").get("content"), str, "content")
                passes = _passes(example, where, reading)
                meta = {"id": name_in(example, "example_id", "id")}
            for pass_ in passes if links else ():
                ids = dict.fromkeys(span.id for span in pass_.spans if span.answer == ACCEPT)
                pass_.links = [
                    link for id in ids for link in links.get(id, ()) if link.target in ids
                ]
                pass_.some_links = True  # the export does not say who looked for relations
                unplaced.difference_update(pass_.links)
            yield Entry(text, passes, plain_meta(path, meta, example.get("metadata")))
        what = "Relations left out, since they do not join two spans of one annotator"
        reading.notes.count(what, place, len(unplaced))


def _links(nodes: list[dict[str, Any]]) -> dict[Hashable, list[Link]]:
    """By their source. Relations are trees, whose nodes stand for spans or only group others."""
    spans = {
        name_in(node, "id"): name_in(node, _SPAN_ID) or f"node {k}" for k, node in enumerate(nodes)
    }
    links: dict[Hashable, list[Link]] = defaultdict(list)
    for node in nodes:
        if parent := name_in(node, "parent_id"):
            labels = tool_labels([name_in(node, "relation_type") or ""])
            links[spans.get(parent)].append(
                Link(spans.get(parent), spans[name_in(node, "id")], labels)
            )
    return links


def _passes(example: dict[str, Any], where: str, reading: Reading) -> list[Pass]:
    """One for each annotator. The review's has no name, so it stands where they disagree."""
    annotations = [expect(each, dict, "an annotation") for each in listed(example, "annotations")]
    makers = [_names(each, first_of(each, MAKER_KEYS)) for each in annotations]
    names = dict.fromkeys([*_names(example, "seen_by"), *(n for each in makers for n in each)])
    passes = {name: Pass(where, submitted=True, by=name) for name in names}
    review = Pass(where)
    for annotation, its_makers in zip(annotations, makers):
        verdict = annotation.get("correct")
        span = Marked(
            expect(annotation.get("start"), int, "start"),
            expect(annotation.get("end"), int, "end"),
            tool_labels([expect(annotation.get(first_of(annotation, TAG_KEYS)), str, "tag")]),
            id=name_in(annotation, _SPAN_ID, "id"),
        )
        if annotation.get("value") is not None:
            span = span._replace(text=expect(annotation["value"], str, "value"))
        if verdict is None and not its_makers and annotation.get("model_annotations"):
            reading.notes.count("Suggested spans left out, since nobody accepted them", where)
        elif verdict is False or not its_makers or (verdict and len(its_makers) < len(passes)):
            review.spans.append(span._replace(answer=REJECT if verdict is False else ACCEPT))
        else:
            for name in its_makers:
                passes[name].spans.append(span)
    review.submitted = not passes and bool(review.spans)
    reading.notes.count(
        "Labels of whole texts left out", where, len(listed(example, "classifications"))
    )
    return [*passes.values(), *([review] if review.spans or not passes else [])]


def _names(record: dict[str, Any], key: str) -> list[str | None]:
    people = (expect(person, dict, f"each of {key}") for person in listed(record, key))
    return [name_in(person, "annotator", "name", "annotator_id") for person in people]
