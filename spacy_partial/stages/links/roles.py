"""The stage that gives each argument of a predicate its role."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark, label_set
from ...annotation.kinds import REJECT, ROLE
from ...annotation.marks import by_precedence
from ...annotation.questions import NOTHING_TO_DENY, Question, QuestionKind
from ...errors import InputError, quote
from ...features import presets, syntax
from ...features.columns import FeatureSet, banded, between, count_between, nearby
from ...features.tokens import Tokens
from ...problems import Problem, Skipped
from ...structures import Allowed, Assignment, Structure
from ..base import MarksByDoc
from ..constraints import MISALIGNED, Constraint, constrain
from ..counts import label_sets
from .arguments import marks_by_predicate
from .scoring import LinkPairing, denied, denied_anchors
from .stage import Link, LinkStage, link_of, placeable

REPEATED = "repeat a role that a predicate can have once, so that the role counts as unknown"

_SOME_ROLE = "ARG"
_CORE = re.compile(r"(?i)(ARG|A)[0-5]")


class _Roles(Assignment):
    def label_parts(self, label: str) -> list[str]:
        """R-ARG0 learns from ARG0, and from R-ARG1."""
        prefix, role = (label[:2], label[2:]) if label[:2] in ("R-", "C-") else ("", label)
        return [label, f"role {role}", f"prefix {prefix or role}"]


class _RoleQuestion(QuestionKind):
    def deny(self, question: Question) -> Mark:
        """The argument may have a role that nobody has named yet."""
        if not question.proposal:
            raise InputError(NOTHING_TO_DENY)
        labels = label_set(question.proposal)
        return Mark(REJECT.name, question.start, question.end, labels, link=question.link)


@lru_cache(maxsize=32)
def _roles(labels: tuple[str, ...], unique: str | tuple[str, ...]) -> Assignment:
    return _Roles(labels, [label for label in labels if _is_unique(label, unique)])


def _is_unique(label: str, unique: str | tuple[str, ...]) -> bool:
    if unique == "core":
        return bool(_CORE.fullmatch(label))
    return label != _SOME_ROLE and (unique == "all" or label in unique)


def _repeated(clash: list[Constraint]) -> dict[Constraint, str]:
    return dict.fromkeys(clash, REPEATED)


class _Variables(NamedTuple):
    tokens: Tokens
    allowed: Allowed
    first: np.ndarray
    last: np.ndarray
    predicate: np.ndarray
    predicate_last: np.ndarray

    def side(self) -> np.ndarray:
        return np.sign(self.first - self.predicate)

    def gap(self) -> np.ndarray:
        return np.where(
            self.side() > 0, self.first - self.predicate_last, self.last - self.predicate
        )

    def in_gap(self, steps: int) -> np.ndarray:
        """The token this many steps from the predicate towards the argument."""
        after = between(self.predicate_last + steps, self.predicate_last, self.first)
        return np.where(
            self.side() > 0, after, between(self.predicate - steps, self.last, self.predicate)
        )

    def on_side(self, flags: np.ndarray) -> np.ndarray:
        """How many of the predicate's arguments are flagged."""
        units = np.repeat(np.arange(len(self.allowed.lengths)), self.allowed.lengths)
        return np.bincount(units[flags], minlength=len(self.allowed.lengths))[units]

    def rank(self) -> np.ndarray:
        """-1 for the nearest argument on the left, 0 for the nearest on the right, and so on."""
        starts = np.repeat(self.allowed.starts[:-1], self.allowed.lengths)
        return np.arange(len(starts)) - starts - self.on_side(self.side() < 0)

    def predicates_inside(self) -> np.ndarray:
        is_predicate = np.isin(np.arange(len(self.tokens)), self.predicate)
        return count_between(is_predicate, self.first - 1, self.last + 1, 2)

    def head(self) -> np.ndarray:
        return syntax.span_heads(self.tokens, self.first, self.last)


class RoleStage(LinkStage):
    """`unique`: the roles that a predicate has at most once: core, all, or a list."""

    name, variables, findings = "srl", "arguments", "roles"
    mark, mark_kinds, layout = ROLE, (ROLE,), "arguments"
    question = _RoleQuestion(
        "role", ROLE, "Which role has {here} for {there}?", "Is {here} the {label} of {there}?"
    )
    features = FeatureSet(
        presets.ROLES,
        variables=lambda tokens, problem: _Variables(tokens, problem.evidence, *problem.anchors.T),
        opens_context=Problem.opens_unit,
        n_anchors=4,
        positions={
            "first": lambda v: v.first,
            "last": lambda v: v.last,
            "before": lambda v: nearby(v.tokens, v.first, -1),
            "after": lambda v: nearby(v.tokens, v.last, 1),
            "predicate": lambda v: v.predicate,
            "before_predicate": lambda v: nearby(v.tokens, v.predicate, -1),
            "after_predicate": lambda v: nearby(v.tokens, v.predicate_last, 1),
            "tree_head": _Variables.head,
            **{
                f"inner{k}": lambda v, k=k: between(v.first + k, v.first, v.last) for k in (1, 2, 3)
            },
            **{f"gap{k}": lambda v, k=k: v.in_gap(k) for k in (1, 2, 3)},
            **{f"lead{k}": lambda v, k=k: nearby(v.tokens, v.predicate, -k) for k in (1, 2, 3)},
        },
        measures={
            "side": _Variables.side,
            "distance": lambda v: banded(v.gap()),
            "length": lambda v: banded(v.last - v.first),
            "rank": _Variables.rank,
            "n_left": lambda v: v.on_side(v.side() < 0),
            "n_right": lambda v: v.on_side(v.side() > 0),
            "predicates_inside": _Variables.predicates_inside,
            "first_is_predicate": lambda v: np.isin(v.first, v.predicate),
            "last_is_predicate": lambda v: np.isin(v.last, v.predicate),
            "tree_path": lambda v: syntax.tree_path(v.tokens, v.head(), v.predicate),
            "tree_frame": lambda v: syntax.dependents(v.tokens, v.predicate),
        },
    )

    def __init__(self, unique: str | Sequence[str]) -> None:
        if isinstance(unique, str) and unique not in ("core", "all"):
            raise InputError(
                f'unique_roles is {quote(unique)}. Give "core", "all" or a list of roles.'
            )
        self.unique = unique if isinstance(unique, str) else tuple(unique)

    def structure(self, labels: Iterable[str]) -> Assignment:
        """One role must be free to repeat, or a predicate could run out of roles."""
        labels = set(labels)
        if all(_is_unique(label, self.unique) for label in labels):
            labels.add(_SOME_ROLE)
        return _roles(tuple(sorted(labels)), self.unique)

    def encode(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        constraints, skipped, lengths = [], [], []
        anchors: list[np.ndarray] = []
        every_role = frozenset(structure.index.values())
        for doc, doc_marks in enumerate(marks):
            grid = tokens.grid(doc)
            doc_marks, lost = placeable(doc_marks, grid)
            skipped += [Skipped(doc, mark, MISALIGNED) for mark in lost]
            for linked in marks_by_predicate(doc_marks, grid).values():
                placed = [(mark, link) for mark in linked if (link := link_of(mark, grid))]
                links = sorted({link for mark, link in placed if mark.kind == "role"})
                variables = {link: len(anchors) + k for k, link in enumerate(links)}
                for mark, link in placed:
                    if mark.labels and link in variables:
                        named = frozenset(structure.index[label] for label in mark.labels)
                        roles = named if mark.kind == "role" else every_role - named
                        constraints.append(Constraint(doc, mark, variables[link], (roles,)))
                if links:
                    anchors += list(np.array(links) + tokens.offsets[doc])
                    lengths.append(len(links))
        free = Allowed(np.array(lengths), np.ones((len(anchors), len(every_role)), dtype=bool))
        allowed, left_out = constrain(structure, free, constraints, tokens.docs, excuse=_repeated)
        rows = np.array(anchors, dtype=np.int64).reshape(-1, 4)
        return Problem(self.name, structure, tokens, rows, allowed, skipped=skipped + left_out)


def role_pairings(
    docs: Sequence[Doc], gold: MarksByDoc, predicted: MarksByDoc, labels: Sequence[str]
) -> Iterator[LinkPairing]:
    """Every gold role counts, even one that repeats a unique role."""
    tokens = Tokens(docs)
    for doc, (doc_marks, found) in enumerate(zip(gold, predicted)):
        grid, ranked = tokens.grid(doc), by_precedence(doc_marks)
        said = label_sets(
            (link, m.labels) for m in ranked if m.kind == "role" and (link := link_of(m, grid))
        )
        roles = {link: m.labels[0] for m in found if m.labels and (link := link_of(m, grid))}
        no_predicate = denied_anchors(doc_marks, grid, "predicate")
        no_argument = {
            (predicate[0], predicate[-1]): denied(
                linked, grid, [grid.touched(m.start, m.end) for m in linked if m.kind == "role"]
            )
            for predicate, linked in marks_by_predicate(doc_marks, grid).items()
        }
        rejected = {
            (link_of(m, grid), role) for m in doc_marks if m.traits.denies for role in m.labels
        }
        impossible: list[Link] = [
            link
            for link, role in roles.items()
            if (link, role) in rejected
            or (
                no_argument[link[2:]](*link[:2])
                if link[2:] in no_argument
                else no_predicate(*link[2:])
            )
        ]
        yield LinkPairing(grid, said, roles, None, impossible)


def argument_pairings(
    docs: Sequence[Doc], gold: MarksByDoc, predicted: MarksByDoc, labels: Sequence[str]
) -> Iterator[LinkPairing]:
    """The same, with one role for every argument."""

    def unlabelled(marks: Sequence[Mark]) -> list[Mark]:
        return [
            mark._replace(labels=("argument",)) if mark.kind == "role" else mark
            for mark in marks
            if not mark.traits.denies or not mark.labels
        ]

    return role_pairings(
        docs, list(map(unlabelled, gold)), list(map(unlabelled, predicted)), labels
    )
