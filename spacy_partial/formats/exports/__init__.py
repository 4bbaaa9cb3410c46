"""The work that all exports of annotation tools need. A reader only parses them into entries."""

import json
from collections.abc import Hashable, Iterable

from spacy.tokens import Doc

from ...annotation import Annotation, Mark, set_origin
from ...annotation.origin import META, RAW_TOKENS
from ...errors import InputError, listing
from ...problems import Grid
from ...registry import TASKS, get_task
from ..base import Reading, at, check_length
from .agreement import OVERLAPS, agreed_marks, drop_reversals, excuse_absent
from .edges import ALIGN, aligned_document, token_grid
from .nesting import nested_marks
from .offsets import OFFSETS, place_spans
from .passes import Entry
from .relations import check_links, discontinuous, relation_marks

CHOICES = {"align": ALIGN, "overlaps": OVERLAPS, "offsets": OFFSETS}
DISCONTINUOUS = "discontinuous"  # the key in a Doc's meta


def checked(parsed: Iterable[Entry], reading: Reading) -> list[Entry]:
    """One file's entries, one for each document, with offsets that are known to fit."""
    entries = list(parsed)
    for entry in entries:
        with at(entry.passes[0].where):
            check_length(len(entry.text))
            labels = [x.labels for p in entry.passes for x in (*p.spans, *(p.links or ()))]
            try:
                json.dumps([entry.text, entry.meta, labels], ensure_ascii=False).encode()
            except (UnicodeError, RecursionError):
                raise InputError(
                    "This holds half of a surrogate pair, or is nested too deeply. Correct it."
                ) from None
        for pass_ in entry.passes:
            reading.notes.count("Spans in the export", pass_.where, len(pass_.spans))
            check_links(pass_, reading)
    place_spans(entries, reading)
    united: dict[Hashable, Entry] = {}
    for number, entry in enumerate(entries):
        key, where = (entry.identity, entry.text), entry.passes[0].where
        if not entry.text.strip():
            reading.notes.count("Empty texts left out", where)
        elif key in united:
            reading.notes.count("Tasks joined to an earlier one with their text", where)
            united[key].join(entry)
        else:
            united[number if entry.identity is None else key] = entry
    return list(united.values())


def document(entry: Entry, reading: Reading) -> Doc:
    origin = listing(dict.fromkeys(pass_.where for pass_ in entry.passes), 3, " and ")
    with at(origin):
        for part in entry.by_maker():
            drop_reversals(part, reading)
            excuse_absent(part, reading)
        doc = aligned_document(entry, reading)
        if len(entry.sentences) > 1:
            starts = set(entry.sentences)
            opens = [1 if token.idx in starts else -1 for token in doc]
            doc = Doc(
                doc.vocab,
                words=[token.text for token in doc],
                spaces=None if entry.words else [bool(token.whitespace_) for token in doc],
                sent_starts=[1, *opens[1:]],
            )
        grid = token_grid(doc)
        for part in entry.by_maker():
            maker = part.passes[0]
            for task, marks in _marks(part, grid, reading).items():
                Annotation(doc, task, by=maker.by).add(
                    mark._replace(source=maker.source) for mark in marks
                )
    if reading.unmarked == "submitted":
        done = any(pass_.is_complete(reading.unmarked) for pass_ in entry.passes)
        what = "submitted, and so complete" if done else "not submitted, where the rest is unknown"
        reading.notes.count(f"Texts {what}", entry.passes[0].where)
    set_origin(doc, origin)
    doc.user_data[META] = entry.meta if entry.words else {**entry.meta, RAW_TOKENS: True}
    if kept := discontinuous(entry, reading):
        doc.user_data[META][DISCONTINUOUS] = kept
    return doc


def _marks(entry: Entry, grid: Grid, reading: Reading) -> dict[str, list[Mark]]:
    """What one maker says, by task."""
    end = grid.ends[-1] if grid.ends else 0
    nests = get_task(reading.span_task).nests
    spans = nested_marks(entry, end, reading) if nests else agreed_marks(entry, grid, reading)
    marks = {reading.span_task: spans}
    if reading.relation_task:
        marks[reading.relation_task] = relation_marks(entry, spans, end, reading)
    return marks


def name_fuller_tasks(reading: Reading) -> None:
    """Say which --task would keep what this one left out."""
    lost = reading.left_out
    nesting = [name for name, task in TASKS.items() if task.nests and lost.inner_spans]
    joining = [name for name, task in TASKS.items() if task.joins_spans and lost.relations]
    kept = ["the relations"] * bool(joining)
    kept += ["spans that overlap or have two labels"] * bool(nesting)
    if kept:
        names = [*nesting, reading.span_task][:1] + (joining[:1] or [reading.relation_task or ""])
        reading.notes.say(
            f"To keep {', and '.join(kept)}, give --task {','.join(names).strip(',')}."
        )
