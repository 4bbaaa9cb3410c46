"""What a pipeline with no component of ours finds, as marks."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from numbers import Real
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from ..annotation import Mark, describe_document
from ..annotation.marks import BAR
from ..annotation.origin import origin_of
from ..errors import InputError, listing
from ..formats.base import Notes
from ..pipeline.route import with_given_tokens
from ..progress import progress
from ..registry import DEFAULT_TASK, TASKS
from ..tasks import Task, get_task, tasks_held


def findings_of(
    nlp: Language, name: str, docs: Sequence[Doc], task_name: str | None, notes: Notes
) -> tuple[Task, list[list[Mark]]]:
    """The task is the one named, or the corpus's, or else the one that the output fits.

    Components such as those of spacy-llm do not declare what they set, so only the output tells.
    """
    able = [task for task in TASKS.values() if task.finds_spans or task.corrects]
    tasks = [get_task(task_name)] if task_name else [t for t in tasks_held(docs) if t in able]
    if tasks and tasks[0] not in able:
        raise InputError(
            f"{name} has no {tasks[0].factory}. Any other pipeline can fill only the tasks "
            f"{listing(task.name for task in able)}."
        )
    tasks = tasks[:1] or [TASKS[DEFAULT_TASK], *(task for task in able if not task.finds_spans)]
    found: dict[Task, list[list[Mark]]] = {task: [] for task in tasks}
    processed = nlp.pipe(with_given_tokens(doc, []) for doc in docs)
    for doc, result in zip(docs, progress(processed, "Documents labelled", len(docs))):
        if result.text != doc.text:
            raise InputError(f"{name} changes the text of {describe_document(doc)}. Give another.")
        for task, marks in found.items():
            marks.append(
                _spans(result, task.nests, notes, origin_of(doc))
                if task.finds_spans
                else task.output(result)
            )
    for task, marks in found.items():
        if any(marks):
            return task, marks
    raise InputError(
        f"{name} has no spacy_partial component, and sets no "
        f"{' or '.join(task.stages[-1].findings for task in tasks)} in these texts. Give a "
        "pipeline that does, or another --task."
    )


def _spans(doc: Doc, nests: bool, notes: Notes, where: str) -> list[Mark]:
    """Its entities or, if it has none, the spans of its groups. Where spans may nest, both."""
    scores = {(s.start, s.end, s.label): score for s, score in scored_spans(doc)}
    found = doc.ents if doc.ents and not nests else chain(doc.ents, *doc.spans.values())
    spans = [span for span in found if span.label and len(span)]
    kept = spans if nests else filter_spans(spans)
    notes.count("Spans left out, since they overlap a longer one", where, len(spans) - len(kept))
    return [
        Mark(
            "span",
            s.start_char,
            s.end_char,
            (s.label_.replace("|", BAR),),
            "model",
            scores.get((s.start, s.end, s.label)),
        )
        for s in kept
    ]


def scored_spans(doc: Doc) -> Iterator[tuple[Span, float]]:
    """`spancat` keeps scores with the group, and GLiNER in `span._.score`."""
    pairs: list[tuple[Span, Any]] = []
    for group in doc.spans.values():
        pairs += zip(group, chain(group.attrs.get("scores", ()), repeat(None)))
    if Span.has_extension("score"):
        pairs += [(span, span._.score) for span in chain(doc.ents, *doc.spans.values())]
    return ((span, float(p)) for span, p in pairs if isinstance(p, Real) and 0 <= float(p) <= 1)
