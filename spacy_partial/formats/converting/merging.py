"""Two files' Docs about one text, made one."""

from typing import Any

import numpy as np
from spacy.tokens import Doc

from ...annotation import set_origin
from ...annotation.origin import META, origin_of
from ...annotation.storage import group_name
from ...errors import listing
from ...tasks import TASKS, get_task
from ..base import Notes

# By the name that messages use. The first attribute says whether a Doc has the layer.
_LAYERS: dict[str, list[Any]] = {
    "tags": ["TAG"],
    "pos": ["POS"],
    "lemmas": ["LEMMA"],
    "morphs": ["MORPH"],
    "deps": ["DEP", "HEAD"],
    "ents": ["ENT_IOB", "ENT_TYPE", "ENT_KB_ID"],
    "sentences": ["SENT_START"],
}


def merged(doc: Doc, other: Doc, notes: Notes, task_name: str | None = None) -> Doc:
    """`doc` with what `other` adds. If only `other` is annotated, it is the one that is kept."""
    notes.count("Documents merged into an earlier one with their text", origin_of(other))
    if _is_annotated(other) and not _is_annotated(doc):
        doc, other = other, doc
    asked = get_task(task_name) if task_name else None
    for task in TASKS.values():
        if loss := task.merge(doc, other, asked):
            notes.count(f"Merged documents whose {loss}", origin_of(other))
    if lost := _add_layers(doc, other) + _add_extras(doc, other):
        what = (
            f"Merged documents whose {listing(lost)} were replaced by the other file's (--no-merge)"
        )
        notes.count(what, origin_of(other))
    set_origin(doc, f"{origin_of(doc)}, merged with {origin_of(other)} (see --no-merge)")
    return doc


def _is_annotated(doc: Doc) -> bool:
    has_layer = doc.has_annotation("TAG") or doc.has_annotation("ENT_IOB")
    return has_layer or any(task.declared(doc) for task in TASKS.values())


def _add_layers(doc: Doc, other: Doc) -> list[str]:
    """Copy the token attributes that `doc` lacks. Returns those that it cannot take."""
    same_tokens = [token.text for token in doc] == [token.text for token in other]
    lost = [] if same_tokens or not _is_annotated(other) else ["tokens"]
    for name, attributes in _LAYERS.items():
        if other.has_annotation(attributes[0]):
            values: Any = other.to_array(attributes)
            if same_tokens and not doc.has_annotation(attributes[0]):
                doc.from_array(attributes, values)
            elif not same_tokens or not np.array_equal(values, doc.to_array(attributes)):
                lost.append(name)
    return lost


def _add_extras(doc: Doc, other: Doc) -> list[str]:
    """The same for what is no business of ours: span groups, categories and user data."""
    lost = []
    for key in sorted(other.spans.keys() - map(group_name, TASKS)):
        theirs = [
            doc.char_span(span.start_char, span.end_char, span.label_, span.kb_id_)
            for span in other.spans[key]
        ]
        spans = [span for span in theirs if span is not None]
        if key not in doc.spans and len(spans) == len(theirs):
            doc.spans[key] = spans
            doc.spans[key].attrs.update(other.spans[key].attrs)
        elif list(doc.spans.get(key, ())) != spans or len(spans) < len(theirs):
            lost.append(f"spans[{key!r}]")
    if any(doc.cats.get(key, value) != value for key, value in other.cats.items()):
        lost.append("cats")
    doc.cats = {**other.cats, **doc.cats}
    meta = {**other.user_data.get(META, {}), **doc.user_data.get(META, {})}
    doc.user_data = {**other.user_data, **doc.user_data, **({META: meta} if meta else {})}
    return lost
