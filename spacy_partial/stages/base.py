"""A stage: the way from Docs and marks to one Problem, and from its labels back to marks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..annotation import Mark
from ..annotation.kinds import OUTSIDE, MarkKind
from ..annotation.questions import QuestionKind
from ..features.columns import FeatureSet
from ..features.tokens import Tokens
from ..problems import Problem
from ..structures import Decoding, Structure
from .askable import Askable, each_variable
from .counts import Counts, Verdict
from .locating import Locator

MarksByDoc = Sequence[Sequence[Mark]]


class Stage(ABC):
    """One structure that a task predicts. It holds no weights and no Docs.

    name: its key in a model.
    variables, findings: what messages call its variables, and what it finds.
    tokens: divides Docs into what variables are anchored on. A task's stages agree on it.
    mark: the kind of mark that it finds. mark_kinds: all the kinds that it reads.
    question: the kind of question that it asks. other_questions: further ones that it understands.
    whole_question: the kind that asks for all the spans of a sentence, if it has one.
    layout: how the page edits its marks: as spans, nested, tokens, a partition, the arguments of
        each earlier finding, all pairs of those, or a few links between them.
    """

    name: str
    variables: str
    findings: str
    features: FeatureSet
    tokens: type[Tokens] = Tokens
    mark: MarkKind
    mark_kinds: tuple[MarkKind, ...]
    question: QuestionKind
    other_questions: tuple[QuestionKind, ...] = ()
    whole_question: QuestionKind | None = None
    layout: str = "spans"

    @cached_property
    def reviewed(self) -> dict[str, QuestionKind]:
        """For each kind of mark, the question whose yes confirms it."""
        kinds = (*self.other_questions, self.question)
        return {k.mark.name: k for k in kinds if not k.is_whole and not k.mark.at_offset}

    @abstractmethod
    def labels(self, marks: Iterable[Mark]) -> set[str]:
        """The labels that these marks name."""

    @abstractmethod
    def structure(self, labels: Iterable[str]) -> Structure:
        """The structure for a corpus whose marks name these labels."""

    def structure_for(
        self, marks: Iterable[Sequence[Mark]], labels: Iterable[str] = ()
    ) -> Structure:
        """The structure that can hold each Doc's marks, and has these labels too."""
        return self.structure(self.labels(chain.from_iterable(marks)).union(labels))

    def reads(self, doc: Doc) -> Hashable:
        """What `encode_gold` takes from a predicted Doc besides its tokens."""
        attributes = self.features.correction.attributes if self.features.correction else ()
        return doc.to_array(list(attributes)).tobytes() if attributes else None

    @abstractmethod
    def encode(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        """Lay out the variables, and make the marks evidence. `structure` has all their labels."""

    def encode_gold(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        """The same for training, which may take the marks to say more than they do."""
        return self.encode(tokens, marks, structure)

    def encode_to_predict(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Problem:
        """The same for predicting, which may rule out more than a question should."""
        return self.encode(tokens, marks, structure)

    def placeholders(self, marks: Iterable[Mark]) -> list[Mark]:
        """Marks that say nothing, and make `encode` lay out the variables that these need."""
        return []

    def locator(self, problem: Problem) -> Callable[[int, Mark], list[int]]:
        """A function from a Doc's number and a mark to the variables that it is about, in order."""
        return Locator(problem)

    def denials(self, problem: Problem, chances: dict[int, float], region: Mark) -> Iterator[Mark]:
        """Marks in a complete region which say, with these chances, that variables hold nothing."""
        for _, run in groupby(enumerate(chances), lambda pair: pair[1] - pair[0]):
            variables = [variable for _, variable in run]
            first, last = problem.anchors[[variables[0], variables[-1]], 0]
            start, end = int(problem.tokens.starts[first]), int(problem.tokens.ends[last])
            chance = min(map(chances.__getitem__, variables))
            yield region._replace(kind=OUTSIDE.name, start=start, end=end, probability=chance)

    @abstractmethod
    def decode(self, tokens: Tokens, problem: Problem, decoding: Decoding) -> MarksByDoc:
        """The labels that a model chose, as marks for each Doc."""

    @abstractmethod
    def masked(self, problem: Problem, mask: np.ndarray, gold: MarksByDoc) -> list[list[Mark]]:
        """Marks in place of `gold`, which say no more of this stage than a mask of answers does."""

    def askable(
        self, kind: QuestionKind, problem: Problem, marginals: np.ndarray, has_model: bool
    ) -> Askable:
        """The questions of this kind. Without a model, `marginals` is 1 for each possible label."""
        return each_variable(problem, marginals, has_model)

    @abstractmethod
    def scorer(self, gold: Problem) -> Callable[[np.ndarray], Counts]:
        """A function that compares a label for each variable with the problem's evidence."""

    def comparison(self, name: str) -> "Comparison":
        """The scores of its findings in raw text, with `name` as their prefix."""
        raise NotImplementedError

    def advice(self, gold: Problem) -> str | None:
        """A warning, if training on this evidence is bound to disappoint."""
        return None


class Comparison(NamedTuple):
    """One set of scores. `counts` and `verdicts` take Docs, their gold and predicted marks, and
    the stage's labels.

    name: the prefix of the scores.
    stage: the stage whose findings are compared.
    first_stage: where prediction begins. What earlier stages would find is taken from the gold.
    in_context: prediction is run again, on what the gold holds of the tasks that it builds on.
    verdicts: what `counts` counts, finding by finding.
    measure: the main score, `f` or `acc`.
    has_merit: whether the marks may be on spans only, so that `Counts.merit` is reported too.
    """

    name: str
    description: str
    stage: Stage
    counts: Callable[[Sequence[Doc], MarksByDoc, MarksByDoc, Sequence[str]], Counts]
    verdicts: Callable[[Sequence[Doc], MarksByDoc, MarksByDoc, Sequence[str]], list[Verdict]]
    first_stage: int = 0
    measure: str = "f"
    has_merit: bool = False
    in_context: bool = False
