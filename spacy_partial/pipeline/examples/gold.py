"""What training examples say, as Problems. Those of our corpus reader are encoded only once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from ...annotation import Mark, describe_document
from ...annotation.makers import named_makers
from ...annotation.origin import copy_origin
from ...annotation.restricting import restricted
from ...errors import InputError, listing
from ...features.tokens import Tokens
from ...problems import Problem
from ...stages import Stage
from ...stages.skipped import SkippedMarks
from ...stages.weighing import weighed
from ...structures import Allowed, Structure
from ...tasks import Task
from ..consensus import TextModel, consensus, judge, misaligned, needs_combining
from .alignment import carry

# In the `user_data` of a reference that our reader made. Such a Doc does not change, whereas a user
# may add marks to their own between steps.
WEIGHT = "spacy_partial.weight"
STREAMED = "spacy_partial.streamed"


class Sample(NamedTuple):
    """`scale`: how many times larger the corpus is."""

    examples: list[Example]
    scale: float = 1.0


class TrainingData:
    """What one component keeps of its corpora during training. None of it is saved or pickled.

    corpora: what the reader has read, since `spacy train` builds a reader twice.
    sample: stands for a streamed corpus, of which spaCy passes `initialize` only 100 examples.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.corpora: dict[Any, Any] = {}
        self.sample: Sample | None = None
        self._restriction: tuple[tuple[str, ...], set[str]] | None = None
        self._combined: dict[tuple, list[Mark]] = {}  # by a text and its marks
        # spaCy copies the predicted Doc at every step, but shares the reference.
        self._by_reference: WeakKeyDictionary[Doc, dict[Any, Any]] = WeakKeyDictionary()

    def __reduce__(self) -> Any:
        return TrainingData, (self.task,)

    def representative(self, examples: list[Example]) -> Sample:
        is_streamed = examples and STREAMED in examples[0].reference.user_data
        return self.sample if self.sample and is_streamed else Sample(examples)

    def restrict(self, labels: tuple[str, ...], foreign: set[str]) -> None:
        """From now on, train as if unmarked text spoke only for `labels`."""
        self._restriction = labels, foreign
        self._by_reference.clear()

    def unscored(self, references: Iterable[Doc]) -> set[str]:
        """The labels that training leaves open, if these Docs never name them either."""
        if not self._restriction:
            return set()
        marks = (mark for reference in references for mark in self.marks(reference))
        return self._restriction[1] - self.task.stages[-1].labels(marks)

    def marks(self, reference: Doc) -> Sequence[Mark]:
        known = self._known_of(reference)
        if "marks" not in known:
            known["marks"] = self._agreed(reference, self.task.marks(reference))
        return known["marks"]

    def combine(self, references: Sequence[Doc], text_model: TextModel) -> str | None:
        """If named makers may be wrong, use their consensus from now on. Returns what to say."""
        self._combined.clear()
        marks = list(map(self.task.marks, references))
        if not needs_combining(marks):
            for reference, given in zip(references, marks):
                self._known_of(reference).setdefault("marks", given)
            return None
        verdicts, skipped = judge(self.task, references, marks, text_model), SkippedMarks()
        skipped.add(misaligned(verdicts), references)
        agreed = consensus(marks, verdicts)
        self._combined = {(d.text, *given): new for d, given, new in zip(references, marks, agreed)}
        self._by_reference.clear()
        return (
            f"The marks by {listing(named_makers(marks), 5)} may be wrong, so training combines "
            "them, as `spacy partial combine` does, and learns from the consensus. In other "
            "documents, such as those of the dev set, annotators who disagree take a vote."
        ) + "".join(f"\n{message}" for message in skipped.messages())

    def _agreed(self, reference: Doc, marks: list[Mark]) -> list[Mark]:
        if not any(mark.by for mark in marks):
            return marks
        if (combined := self._combined.get((reference.text, *marks))) is not None:
            return combined
        if len({mark.by for mark in marks}) == 1 or not needs_combining([marks]):
            return marks
        return consensus([marks], judge(self.task, [reference], [marks], None))[0]

    def problem(
        self,
        stage: Stage,
        structure: Structure,
        examples: Sequence[Example],
        tokens: Tokens,
        skipped: SkippedMarks,
    ) -> Problem:
        """What the references say about `tokens`, which are those of the predicted Docs."""
        keys = [
            (stage.name, structure.labels, fingerprint, stage.reads(example.predicted))
            for fingerprint, example in zip(tokens.fingerprints(), examples)
        ]
        known = [self._known_of(example.reference) for example in examples]
        parts: list[Any] = list(map(dict.get, known, keys))
        if missing := [doc for doc, part in enumerate(parts) if part is None]:
            new = [examples[doc] for doc in missing]
            marks = [self._checked_marks(stage, structure, example) for example in new]
            is_whole = len(new) == len(examples)
            new_tokens = tokens if is_whole else stage.tokens([eg.predicted for eg in new])
            problem = stage.encode_gold(new_tokens, list(map(weighed, marks)), structure)
            skipped.add(problem.skipped, new_tokens.docs)
            for doc, part in zip(missing, _by_doc(problem)):
                parts[doc] = known[doc][keys[doc]] = part
        rows, allowed, facts = zip(*parts)
        anchors = np.concatenate(rows) + tokens.offsets[:-1, None].repeat(
            list(map(len, rows)), axis=0
        )
        all_facts = None if facts[0] is None else np.concatenate(facts)
        return Problem(
            stage.name, structure, tokens, anchors, Allowed.join(allowed), facts=all_facts
        )

    def _known_of(self, reference: Doc) -> dict[Any, Any]:
        return self._by_reference.setdefault(reference, {}) if WEIGHT in reference.user_data else {}

    def _checked_marks(
        self, stage: Stage, structure: Structure, example: Example
    ) -> Sequence[Mark]:
        marks = [*self.marks(example.reference), *self.task.context(example.reference)]
        marks = list(carry(marks, example.reference, example.predicted))
        if self._restriction:
            marks = list(restricted(marks, *self._restriction))
        copy_origin(example.reference, example.predicted)
        if unknown := stage.labels(marks).difference(structure.classes):
            raise InputError(
                f"{describe_document(example.reference)} has the new label "
                f"{listing(sorted(unknown))}. Pass every training example to nlp.initialize, "
                "or call the component's add_label first."
            )
        return marks


def by_weight(examples: Sequence[Example]) -> dict[float, list[int]]:
    """The indices of the examples, by how much their loss counts."""
    groups = defaultdict(list)
    for index, example in enumerate(examples):
        groups[example.reference.user_data.get(WEIGHT, 1.0)].append(index)
    return groups


def _by_doc(problem: Problem) -> Iterator[tuple[np.ndarray, Allowed, Any]]:
    """The anchors, evidence and facts that encoding each Doc alone would give."""
    starts = problem.evidence.starts
    limits = problem.doc_limits(starts[:-1]).tolist()
    for offset, (first, last) in zip(problem.tokens.offsets, pairwise(limits)):
        rows = slice(starts[first], starts[last])
        facts = None if problem.facts is None else problem.facts[rows]
        yield problem.anchors[rows] - offset, problem.evidence.part(first, last), facts
