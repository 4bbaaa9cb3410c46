"""Semantic roles: predicates, then their argument spans, then a role for each."""

from collections.abc import Sequence

from spacy.tokens import Doc

from ..annotation import Mark
from .base import Comparison, Task
from .features import presets
from .links.anchors import AnchorStage, anchors_of, with_probabilities
from .links.arguments import ArgumentStage
from .links.roles import RoleStage, argument_trials, role_trials
from .links.scoring import link_comparison
from .outputs.extensions import read_output, write_output


class RoleTask(Task):
    name = "srl"
    factory = "partial_srl"

    def __init__(self, unique_roles: str | Sequence[str] = "core") -> None:
        predicates = AnchorStage("predicate", presets.SPANS)
        arguments, roles = ArgumentStage(), RoleStage(unique_roles)
        self.stages = (predicates, arguments, roles)
        self.comparisons = (
            link_comparison("srl", "roles of given arguments", roles, 2, role_trials),
            Comparison("predicate", "predicates", predicates, 0, predicates.count),
            link_comparison(
                "argument", "unlabelled arguments of given predicates", roles, 1, argument_trials
            ),
            link_comparison(
                "srl_spans", "labelled arguments of given predicates", roles, 1, role_trials
            ),
            link_comparison("srl_raw", "labelled arguments in raw text", roles, 0, role_trials),
        )

    def constraints(self, doc: Doc) -> list[Mark]:
        """If predicates are marked, only they are labelled; likewise a predicate's arguments."""
        marks = super().constraints(doc)
        if not anchors_of(marks, "predicate"):
            return marks
        everywhere = Mark("complete", 0, doc[:].end_char, source="model")
        with_arguments = dict.fromkeys(mark.link for mark in marks if mark.kind == "role")
        return [*marks, everywhere, *(everywhere._replace(link=link) for link in with_arguments)]

    def questions(self, gold: Sequence[Mark], first_stage: int) -> list[Mark]:
        arguments = [mark._replace(labels=()) for mark in gold if mark.kind == "role"]
        return anchors_of(gold, "predicate") + (arguments if first_stage == 2 else [])

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        """An argument's probability is that of its span times that of its role."""
        spans = {(m.start, m.end, m.link): m.probability for m in found if m.link and not m.labels}
        roles = [
            m._replace(
                probability=(m.probability or 0.0) * (spans.get((m.start, m.end, m.link)) or 1.0)
            )
            for m in found
            if m.link and m.labels
        ]
        write_output(doc, self.name, with_probabilities(found, "predicate") + roles)
        return doc

    def output(self, doc: Doc) -> list[Mark]:
        return read_output(doc, self.name)
