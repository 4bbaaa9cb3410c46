"""What every task and each of its stages provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import ClassVar, NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..annotation import Annotation, Mark
from ..structures import Allowed, Decoding, Structure
from .clauses import Skipped
from .counts import Counts, Verdict
from .features.columns import Columns
from .features.tokens import Tokens

MarksByDoc = Sequence[Sequence[Mark]]


class Inputs(NamedTuple):
    """What a model reads about each variable of one stage.

    columns: uint64 (n_variables, n_columns), the attributes that the model asked for.
    opens_context: bool (n_variables,). A feature does not look past these variables' left edges.
    """

    stage: str
    columns: np.ndarray
    opens_context: np.ndarray


@dataclass(frozen=True, eq=False)
class Encoded:
    """One stage's variables in a batch of Docs, and the labels allowed for them.

    anchors: (n_variables, n_anchors), the rows of `Tokens` that each variable is about.
    owners: (n_units,), the Doc of each unit, in ascending order.
    """

    anchors: np.ndarray
    owners: np.ndarray
    allowed: Allowed
    skipped: list[Skipped] = field(default_factory=list)

    def split(self, tokens: Tokens) -> list["Encoded"]:
        """What encoding each Doc alone would give, without the skipped marks."""
        limits = np.searchsorted(self.owners, np.arange(len(tokens.docs) + 1)).tolist()
        parts = []
        for offset, first, last in zip(tokens.offsets, limits, limits[1:]):
            rows = slice(self.allowed.starts[first], self.allowed.starts[last])
            owners = np.zeros(last - first, dtype=np.int64)
            parts.append(
                Encoded(self.anchors[rows] - offset, owners, self.allowed.part(first, last))
            )
        return parts

    @staticmethod
    def join(parts: Sequence["Encoded"], tokens: Tokens) -> "Encoded":
        return Encoded(
            np.concatenate([part.anchors + offset for part, offset in zip(parts, tokens.offsets)]),
            np.repeat(np.arange(len(parts)), [len(part.owners) for part in parts]),
            Allowed.join([part.allowed for part in parts]),
        )

    def opens_unit(self) -> np.ndarray:
        """bool (n_variables,)."""
        opens = np.zeros(len(self.anchors) + 1, dtype=bool)
        opens[self.allowed.starts] = True
        return opens[:-1]

    def by_doc(self, variables: np.ndarray, marks: list[Mark], n_docs: int) -> list[list[Mark]]:
        """Group marks by Doc, given a variable for each, in ascending order."""
        limits = self.doc_limits(variables, n_docs).tolist()
        return [marks[first:last] for first, last in pairwise(limits)]

    def doc_limits(self, variables: np.ndarray, n_docs: int) -> np.ndarray:
        """Where each Doc's share of these ascending variables begins, and then their number."""
        units = np.searchsorted(self.owners, np.arange(n_docs + 1))
        return np.searchsorted(variables, self.allowed.starts[units])


class Stage(ABC):
    """One structure that a task predicts. It holds no learned state and no Docs.

    name: its key in a model, and the prefix of its scores.
    variables, findings: what messages call its variables, and what it finds.
    presets: feature templates, by the name that a config gives.
    columns: what templates may read.
    corrected_column: one with an earlier component's label, which a new model at first trusts.
    """

    name: str
    variables: str
    findings: str
    presets: Mapping[str, Sequence[str]]
    columns: Columns
    corrected_column: str | None = None

    def tokens(self, docs: Sequence[Doc]) -> Tokens:
        """What variables are anchored on. A task's stages agree on it."""
        return Tokens(docs)

    @abstractmethod
    def labels(self, marks: Iterable[Mark]) -> set[str]:
        """The labels that these marks name."""

    @abstractmethod
    def vocabulary(self, labels: Iterable[str]) -> list[str]:
        """The labels of a model whose marks name these."""

    @abstractmethod
    def structure(self, labels: Iterable[str]) -> Structure: ...

    @abstractmethod
    def encode(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Encoded:
        """Lay out the variables, and apply the marks. `structure` has all their labels."""

    def prepare(self, docs: Sequence[Doc], marks: MarksByDoc, earlier: Collection[str]) -> None:  # noqa: B027
        """See training documents, their marks, and the labels that earlier components give."""

    def trusted_as_outside(self, structure: Structure) -> list[str]:
        """The values of `corrected_column` that are no label of ours, and speak for the first."""
        return []

    def encode_gold(self, tokens: Tokens, marks: MarksByDoc, structure: Structure) -> Encoded:
        """What to learn from."""
        encoded = self.encode(tokens, marks, structure)
        return replace(encoded, allowed=self.implied(structure, encoded.allowed))

    def implied(self, structure: Structure, allowed: Allowed) -> Allowed:
        """Add what known labels imply, if the structure's sum would not see it."""
        return allowed

    def label_parts(self, label: str) -> list[str]:
        """Names for what a label of the structure has in common with others, and for itself."""
        return [label]

    @abstractmethod
    def inputs(self, tokens: Tokens, encoded: Encoded, columns: Sequence[str]) -> Inputs: ...

    @abstractmethod
    def found(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, decoding: Decoding
    ) -> MarksByDoc:
        """What was decoded, as marks from a model, for each Doc."""

    @abstractmethod
    def judge(self, structure: Structure, gold: Allowed) -> Callable[[np.ndarray], Counts]:
        """A function that compares a label for each variable with `gold`."""

    def verdicts(
        self,
        references: Sequence[Doc],
        gold: MarksByDoc,
        predicted: MarksByDoc,
        labels: Sequence[str],
    ) -> list[Verdict]:
        """What a comparison counts, finding by finding."""
        raise NotImplementedError

    def answers(self, structure: Structure, mask: np.ndarray) -> np.ndarray:
        """What an annotator who knows `mask` tells us when asked about each variable alone."""
        return mask

    def as_marks(
        self, tokens: Tokens, encoded: Encoded, structure: Structure, mask: np.ndarray
    ) -> list[list[Mark]]:
        """For a task's last stage: each Doc's marks that say what a mask of answers says."""
        raise NotImplementedError

    def kept_when_masking(self, marks: Sequence[Mark]) -> list[Mark]:
        """The marks that are about earlier stages, and that `as_marks` does not replace."""
        return []

    def doubt(self, labels: Sequence[str]) -> str | None:
        """A warning about the labels of a corpus."""
        return None

    def assumption(
        self, structure: Structure, gold: Allowed, batches: Sequence[Tokens]
    ) -> str | None:
        """What default training on `gold` assumes beyond it."""
        return None

    def advice(self, structure: Structure, gold: Allowed) -> str | None:
        """A warning, if training on `gold` is bound to disappoint."""
        return None


class Comparison(NamedTuple):
    """One set of scores.

    name: their prefix.
    stage: the stage whose findings are compared.
    first_stage: where prediction begins. What earlier stages would find is taken from the gold.
    compare: counts, from Docs, their gold and predicted marks, and the stage's labels.
    verdicts: the same, finding by finding, if the stage's own will not do.
    """

    name: str
    description: str
    stage: Stage
    first_stage: int
    compare: Callable[[Sequence[Doc], MarksByDoc, MarksByDoc, Sequence[str]], Counts]
    verdicts: (
        Callable[[Sequence[Doc], MarksByDoc, MarksByDoc, Sequence[str]], list[Verdict]] | None
    ) = None


class Task(ABC):
    """Stages run in order; each sees what the earlier ones found. Budgets buy the last one's."""

    name: ClassVar[str]
    factory: ClassVar[str]
    stages: tuple[Stage, ...]
    comparisons: tuple[Comparison, ...]

    def marks(self, doc: Doc) -> list[Mark]:
        """All that a reference Doc says, ordinary spaCy gold included."""
        return self.declared(doc) or self.token_gold(doc)

    def declared(self, doc: Doc) -> list[Mark]:
        """What is in the Doc for the sake of this task."""
        return Annotation(doc, self.name).marks

    def token_gold(self, doc: Doc) -> list[Mark]:
        """Gold in the tokens themselves, which a corpus of any task may have. Marks replace it."""
        return []

    def constraints(self, doc: Doc) -> list[Mark]:
        """All that decoding must respect on a Doc being processed."""
        return Annotation(doc, self.name).marks if doc.spans else []

    def questions(self, gold: Sequence[Mark], first_stage: int) -> list[Mark]:
        """The part of the gold that this stage takes as given."""
        return []

    def clear(self, doc: Doc) -> None:
        """Remove all that `declared` reads."""
        Annotation(doc, self.name).clear()

    def hide(self, doc: Doc) -> None:
        """Remove all that `marks` reads."""
        self.clear(doc)

    @abstractmethod
    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        """Returns the Doc, or the one that replaces it."""

    @abstractmethod
    def output(self, doc: Doc) -> list[Mark]:
        """What `write` wrote."""
