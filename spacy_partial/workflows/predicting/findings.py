"""What any pipeline found in a Doc, as marks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span

from ...annotation import Mark
from ...annotation.marks import BAR
from ...annotation.storage import group_name
from ...pipeline.pipe import PartialPipe
from ...registry import DEFAULT_TASK, TASKS
from ...tasks import Task
from ..other_pipelines import scored_spans

_OUR_GROUPS = group_name("")


class Found(NamedTuple):
    """name: the task's, or the key of a span group. task: the one whose marks these are."""

    name: str
    task: Task
    marks: Sequence[Mark]


class Finder:
    """Our components say what they found. Of others, we read `doc.ents` and the span groups."""

    def __init__(self, nlp: Language) -> None:
        self.nlp = nlp
        tasks = [pipe.task for _, pipe in nlp.pipeline if isinstance(pipe, PartialPipe)]
        self._has_others = len(tasks) < len(nlp.pipeline)
        # Two components of one task write to one place, unless their span groups differ.
        self._tasks = list({(task.name, task.spans_key): task for task in tasks}.values())
        self._reads_entities = not any("doc.ents" in task.assigns for task in self._tasks)
        self._keys = {task.spans_key for task in self._tasks}
        self.has_links = any(k.needs_link for task in self._tasks for k in task.kinds.values())

    def found_in(self, doc: Doc) -> list[Found]:
        found = [Found(task.name, task, task.output(doc)) for task in self._tasks]
        return [*found, *self._of_others(doc)] if self._has_others else found

    def _of_others(self, doc: Doc) -> Iterator[Found]:
        groups: list[tuple[str, Task, Iterable[Span]]] = [
            (key, _task_for(key), group)
            for key, group in doc.spans.items()
            if key not in self._keys and not key.startswith(_OUR_GROUPS)
        ]
        if self._reads_entities and doc.has_annotation("ENT_IOB"):
            groups.insert(0, (DEFAULT_TASK, TASKS[DEFAULT_TASK], doc.ents))
        scores = {(s.start, s.end, s.label): p for s, p in scored_spans(doc)} if groups else {}
        for name, task, spans in groups:
            marks = [_as_mark(s, scores.get((s.start, s.end, s.label))) for s in spans if len(s)]
            yield Found(name, task, marks)


def _task_for(key: str) -> Task:
    """The one that writes such a group, or else one whose spans may overlap."""
    tasks = [task for task in TASKS.values() if task.finds_spans]
    return max(tasks, key=lambda task: (task.spans_key == key, task.nests))


def _as_mark(span: Span, probability: float | None) -> Mark:
    labels = (span.label_.replace("|", BAR),) if span.label else ()
    return Mark("span", span.start_char, span.end_char, labels, "model", probability)


def label_of(mark: Mark) -> str:
    """As the pipeline spells it. One that has none, such as an event, goes by its kind."""
    return "|".join(mark.labels).replace(BAR, "|") or mark.kind
