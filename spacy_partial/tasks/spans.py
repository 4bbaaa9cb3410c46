"""What the tasks that find labelled spans have in common."""

from collections.abc import Sequence

from ..errors import InputError, listing, quote
from ..stages import Stage
from ..stages.spans.questions import sentence_question
from .base import Defaults, Task


class SpanTask(Task):
    """A task with one stage. Its marks may be on spans only, so its loss allows for that."""

    defaults = Defaults(objective="spacy_partial.PositiveUnlabelled.v1")
    noun, instruction = "span", "Mark every span"

    def __init__(self, stage: Stage, scores: str) -> None:
        stage.whole_question = stage.whole_question or sentence_question(stage.findings)
        self.stages = (stage,)
        self.comparisons = (stage.comparison(scores),)

    def label_warning(self, labels: Sequence[str]) -> str | None:
        advice = "A span's label has no prefix; for one token's BIO tag, use a tag mark."
        tags = _tag_like(labels)
        return f"The span labels {listing(tags)} look like tags. {advice}" if tags else None

    def all_labels(self, labels: Sequence[str]) -> list[str]:
        for tag in _tag_like(labels):
            raise InputError(f"{quote(tag)} is a tag. Give the label alone, as {tag[2:]}.")
        return super().all_labels(labels)


def _tag_like(labels: Sequence[str]) -> list[str]:
    return [label for label in labels if label[:2] in ("B-", "I-")]
