"""What text without a mark means, for formats that do not say."""

from spacy.tokens import Doc

from ..annotation import Annotation, Mark
from ..stages.links.anchors import anchors_of
from ..tasks import Task, get_task

UNMARKED = ("unknown", "outside", "submitted")


def apply_unmarked(doc: Doc, task: Task, unmarked: str) -> None:
    """Ordinary gold becomes marks. A complete region that is written out always stays."""
    explicit, marks = set(Annotation(doc, task.name).marks), task.take_marks(doc)
    implied = ("complete", "outside") if unmarked == "unknown" else ("complete",)
    Annotation(doc, task.name).add(m for m in marks if m.kind not in implied or m in explicit)
    if unmarked == "outside" or (unmarked == "submitted" and marks):
        make_complete(doc, task.name)


def make_complete(doc: Doc, task: str) -> None:
    """Say that every span is marked, and every argument of each predicate."""
    annotation = Annotation(doc, task)
    marks = annotation.marks
    kinds = [kind.name for kind in get_task(task).kinds.values() if kind.has_arguments]
    predicates = [predicate for kind in kinds for predicate in anchors_of(marks, kind)]
    links = dict.fromkeys([None, *((mark.start, mark.end) for mark in predicates)])
    known = set(marks)
    makers = dict.fromkeys((mark.by, mark.source if mark.by else "person") for mark in marks)
    regions = (
        Mark("complete", 0, doc[:].end_char, (), source, link=link, by=by)
        for by, source in makers or [(None, "person")]
        for link in links
        if len(doc)
    )
    annotation.add(region for region in regions if region not in known)
