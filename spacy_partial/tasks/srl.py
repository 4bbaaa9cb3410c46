"""Semantic roles: predicates, then their argument spans, then a role for each."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np
from spacy.tokens import Doc, Span

from ..annotation import Mark
from ..annotation.kinds import PREDICATE
from ..features.tokens import Tokens
from ..stages.links.anchors import AnchorStage, anchors_of, random_anchors, with_probabilities
from ..stages.links.arguments import ArgumentStage
from ..stages.links.roles import RoleStage, argument_pairings, role_pairings
from ..stages.links.scoring import link_comparison
from .base import Defaults, Effort, Task
from .outputs import read_output, span_at, write_output

_ROLE_NAME = re.compile(r"([RC]-)?(ARG|A)([0-5]|M-.+)")
# As in PropBank's sample of the Wall Street Journal
_TOKENS_A_PREDICATE, _ARGUMENTS = 10, (2, 3, 3, 2, 3)


class Frame(NamedTuple):
    """`probability` is the predicate's. `probabilities` has each argument's, of span and role."""

    predicate: Span
    arguments: list[Span]
    probability: float | None
    probabilities: list[float | None]


def _frames(doc: Doc) -> list[Frame]:
    by_link = defaultdict(list)
    for mark in read_output(doc, "srl"):
        by_link[mark.link].append(mark)
    frames = []
    for predicate in by_link[None]:
        roles = by_link[predicate.start, predicate.end]
        arguments = [span_at(doc, role.start, role.end, role.labels[0]) for role in roles]
        span = span_at(doc, predicate.start, predicate.end, "|".join(predicate.labels))
        frames.append(Frame(span, arguments, predicate.probability, [r.probability for r in roles]))
    return frames


def _is_roleset(labels: Sequence[str], is_linked: bool) -> bool:
    """A predicate whose label looks like a role is an argument that lost its link."""
    return not _ROLE_NAME.fullmatch(labels[0])


class RoleTask(Task):
    """Finds predicates, their arguments and the role of each, and writes `doc._.frames`.

    `unique_roles` are those that a predicate has at most once: "core", "all" or a list.
    """

    name = "srl"
    factory = "partial_srl"
    assigns = ("doc._.frames",)
    score_weights: ClassVar = {
        "srl_f": 0.5,
        "predicate_f": 0.25,
        "argument_f": 0.25,
        "srl_coverage": 0.0,
    }
    extensions = ((Doc, "frames", _frames),)
    defaults = Defaults(learn_rate=0.15)
    effort = Effort(
        "predicate",
        label_seconds=5.0,
        n_labels=20,
        guess=f"One token in {_TOKENS_A_PREDICATE} is a predicate, with two or three arguments",
    )
    noun, instruction = "argument", "Mark every predicate, and the arguments of each"

    def __init__(self, unique_roles: str | list[str] = "core") -> None:
        predicate = replace(PREDICATE, takes_labels=_is_roleset)
        predicates = AnchorStage(predicate, "Is {here} a predicate?")
        arguments, roles = ArgumentStage(), RoleStage(unique_roles)
        self.stages = (predicates, arguments, roles)
        self.comparisons = (
            link_comparison("srl", "roles of given arguments", roles, 2, role_pairings),
            predicates.comparison("predicate"),
            link_comparison(
                "argument", "unlabelled arguments of given predicates", roles, 1, argument_pairings
            ),
            link_comparison(
                "srl_spans", "labelled arguments of given predicates", roles, 1, role_pairings
            ),
            link_comparison("srl_raw", "labelled arguments in raw text", roles, 0, role_pairings),
        )

    def constraints(self, doc: Doc) -> list[Mark]:
        """If predicates are marked, only they are labelled; likewise a predicate's arguments."""
        marks = super().constraints(doc)
        if not anchors_of(marks, "predicate"):
            return marks
        everywhere = Mark("complete", 0, doc[:].end_char, source="model")
        with_arguments = dict.fromkeys(mark.link for mark in marks if mark.kind == "role")
        return [*marks, everywhere, *(everywhere._replace(link=link) for link in with_arguments)]

    def given(self, gold: Sequence[Mark], stage: int) -> list[Mark]:
        arguments = [mark._replace(labels=()) for mark in gold if mark.kind == "role"]
        return anchors_of(gold, "predicate") + (arguments if stage == 2 else [])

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
        write_output(doc, self.name, with_probabilities(found, "predicate") + roles, self.component)
        return doc

    def guess_links(self, tokens: Tokens, rng: np.random.Generator) -> list[list[Mark]]:
        """Random predicates, whose arguments are the tokens beside them."""
        marks: list[list[Mark]] = [[] for _ in tokens.docs]
        edges = list(zip(tokens.starts.tolist(), tokens.ends.tolist()))
        for k, (row, doc) in enumerate(random_anchors(tokens, _TOKENS_A_PREDICATE, rng)):
            near = [r for r in range(row - 3, min(row + 4, len(tokens))) if r != row]
            near = [r for r in near if tokens.passages[r] == tokens.passages[row]]
            arguments = near[: _ARGUMENTS[k % len(_ARGUMENTS)]]
            marks[doc].append(Mark("predicate", *edges[row]))
            marks[doc] += [Mark("role", *edges[r], link=edges[row]) for r in arguments]
        return marks
