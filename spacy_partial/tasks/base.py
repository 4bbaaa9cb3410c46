"""What every task provides. A new one sets a name, a factory and its stages, and little else."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from spacy.tokens import Doc

from ..annotation import Annotation, Mark, label_set
from ..annotation.kinds import SPAN, MarkKind
from ..annotation.marks import check_mark
from ..annotation.questions import QuestionKind
from ..annotation.storage import read_marks
from ..errors import InputError, listing, quote
from ..features.tokens import Tokens
from ..learning.span_evidence import weigh_evidence
from ..problems import Problem
from ..stages import Comparison, MarksByDoc, Stage
from ..stages.candidates.stage import CandidateStage
from .outputs import read_output, write_output


class Defaults(NamedTuple):
    """How a generated config trains. docs/explanation/results.md says how these were chosen.

    objective: the registered loss.
    epochs: over a large corpus.
    batch_words: if set, a corpus too small for batches of this size gets more epochs.
    frozen_length: how many times the usual steps a frozen model takes.
    """

    learn_rate: float = 0.25
    word_dropout: float = 0.0
    objective: str = "spacy_partial.MarginalLikelihood.v1"
    l2: float = 0.0
    epochs: int = 6
    batch_words: int = 0
    frozen_length: int = 1


class Effort(NamedTuple):
    """What `plan` assumes of annotating, for want of a pilot and of marks.

    unit: what holds one structure.
    token_seconds: to read one. The default is 240 words a minute.
    n_labels: how many labels a corpus usually has. 0 if the task's labels are fixed.
    guess: a sentence on what `Task.guess_links` makes up.
    spans: the usual number for each token, if a person marks only those and passes over the rest.
    """

    unit: str = "sentence"
    label_seconds: float = 2.5
    token_seconds: float = 0.25
    n_labels: int = 10
    guess: str = ""
    spans: float = 0.0


class Task:
    """What a component finds in text. Its stages run in order, and each sees what the earlier ones
    found. The task's labels are those of the last stage.

    The parameters of `__init__`, each with a default, are the settings of its component.

    name: for `--task`, and the key of its marks in a corpus.
    factory: for `nlp.add_pipe`. assigns, retokenizes, score_weights: as `Language.factory` takes
        them. By default, the first comparison's main score chooses the best model.
    extensions: the class, name and getter of each extension attribute that reads its output.
    noun, instruction: what the page calls one finding, and asks of a whole passage.
    has_labels, open_labels: whether findings have labels, and whether any name can be one.
    corrects: what an earlier component assigns that this one can take as a feature.
    gold_tokens: it is trained and scored on the corpus's tokens.
    token_gold_rank: in a corpus with no marks, the highest task with gold on the tokens is meant.
    remembers_names: the component keeps checksums of the marked strings, to score new ones apart.
    nests: its spans may lie within one another.
    spans_key: the group of `doc.spans` that it writes ordinary spans to, if any.
    component: the name of the component that runs it, which tells its own guesses from another's.
    gold_hint: ends the message about a corpus with no annotation.
    builds_on: the tasks whose findings `context` reads. In a pipeline, they come first.
    context_hint: the warning if none has.
    """

    name: ClassVar[str]
    factory: ClassVar[str]
    assigns: ClassVar[Sequence[str]] = ("doc.spans",)
    retokenizes: ClassVar[bool] = False
    score_weights: ClassVar[Mapping[str, float]] = {}
    extensions: ClassVar[Sequence[tuple[Any, str, Callable]]] = ()
    defaults: ClassVar[Defaults] = Defaults()
    effort: ClassVar[Effort] = Effort()
    noun: ClassVar[str] = "label"
    instruction: ClassVar[str] = "Label everything"
    has_labels: ClassVar[bool] = True
    open_labels: ClassVar[bool] = True
    corrects: ClassVar[str | None] = None
    gold_tokens: ClassVar[bool] = False
    token_gold_rank: ClassVar[float] = 0
    remembers_names: ClassVar[bool] = False
    nests: ClassVar[bool] = False
    gold_hint: ClassVar[str] = ""
    builds_on: ClassVar[Sequence[str]] = ()
    context_hint: ClassVar[str] = ""

    stages: tuple[Stage, ...]
    spans_key: str | None = None
    component: str = ""

    @classmethod
    def settings(cls) -> dict[str, inspect.Parameter]:
        """The settings of its component, by name."""
        parameters = inspect.signature(cls).parameters.values()
        return {p.name: p for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD}

    @classmethod
    def unconfigured(cls) -> Self:
        """The task for commands on corpora, which know no config."""
        return cls()

    @cached_property
    def comparisons(self) -> tuple[Comparison, ...]:
        """Its sets of scores. The first is the main one, and the last is on raw text."""
        return (self.stages[-1].comparison(self.stages[-1].name),)

    @cached_property
    def kinds(self) -> dict[str, MarkKind]:
        """Its kinds of mark. A file that names none means the first."""
        kinds = (kind for stage in self.stages for kind in stage.mark_kinds)
        return {kind.name: kind for kind in kinds}

    @cached_property
    def question_kinds(self) -> dict[str, QuestionKind]:
        """Its kinds of question."""
        of_stages = ((*s.other_questions, s.question, s.whole_question) for s in self.stages)
        return {kind.name: kind for kinds in of_stages for kind in kinds if kind}

    @property
    def term_question(self) -> QuestionKind:
        """The kind that asks about an occurrence of a listed term."""
        return next(iter(self.question_kinds.values()))

    @property
    def finds_spans(self) -> bool:
        return SPAN.name in self.kinds

    @property
    def joins_spans(self) -> bool:
        """Whether it finds relations between the spans of another task."""
        return bool(self.builds_on)

    @property
    def is_search(self) -> bool:
        """Whether most variables hold nothing, so that people may mark its findings only."""
        return self.finds_spans or isinstance(self.stages[-1], CandidateStage)

    @property
    def feeds_others(self) -> bool:
        """Whether later components may read its output: tokens, or their tags."""
        return self.retokenizes or "token.tag" in self.assigns

    # Reading a Doc

    def marks(self, doc: Doc) -> list[Mark]:
        """All that a reference Doc says, ordinary spaCy gold included."""
        return self.declared(doc) or self.token_gold(doc)

    def declared(self, doc: Doc) -> list[Mark]:
        """What is in the Doc for the sake of this task."""
        return read_marks(doc, self.name)

    def token_gold(self, doc: Doc) -> list[Mark]:
        """Gold in the tokens themselves, which a corpus of any task may have. Marks replace it."""
        return []

    def context(self, doc: Doc) -> list[Mark]:
        """What the Doc holds of the tasks that this one builds on, as marks for its stages."""
        return []

    def lacks_context(self, doc: Doc) -> bool:
        """Whether no component has looked for that in a processed Doc."""
        return False

    def constraints(self, doc: Doc) -> list[Mark]:
        """All that decoding must respect on a Doc being processed."""
        return read_marks(doc, self.name) if doc.spans.data else []

    def output(self, doc: Doc) -> list[Mark]:
        """What `write` wrote."""
        return read_output(doc, self.name)

    # Changing a Doc

    def write(self, doc: Doc, found: Sequence[Mark]) -> Doc:
        """Returns the Doc, or the one that replaces it."""
        write_output(doc, self.name, found, self.component)
        return doc

    def clear(self, doc: Doc) -> None:
        """Remove all that `declared` reads."""
        Annotation(doc, self.name).clear()

    def hide(self, doc: Doc) -> None:
        """Remove all that `marks` reads."""
        self.clear(doc)

    def take_marks(self, doc: Doc) -> list[Mark]:
        """Remove and return all that the Doc says. Gold that marks replace can stay."""
        marks = self.marks(doc)
        self.clear(doc)
        return marks

    def merge(self, doc: Doc, other: Doc, asked: "Task | None") -> str | None:
        """Add what `other` says about the same text to `doc`, as marks. Returns what that loses.

        `asked` is the task that the user named.
        """
        if self.declared(other):
            ours, theirs = (Annotation(each, self.name) for each in (doc, other))
            for annotation in (ours, theirs):
                marks = self.declared(annotation.doc)
                self.clear(annotation.doc)
                annotation.add(marks)
            ours.merge(theirs)
        return None

    # Training and checking

    def prepare(
        self, docs: Sequence[Doc], marks: MarksByDoc, earlier: Callable[[str], set[str]]
    ) -> set[str]:
        """See the training data, and return any labels to add to those in it.

        `earlier` gives the labels of the components before ours that assign an attribute.
        """
        return set()

    def observe(self, docs: Sequence[Doc], marks: MarksByDoc, earlier: dict) -> dict[str, Any]:
        """The settings that it reads from the training data, in the types of JSON. `earlier` has
        those of a component that is trained further.
        """
        return {}

    def adopt(self, observed: dict[str, Any]) -> None:
        """Use what `observe` returned, now or before the component was saved."""

    def given(self, gold: Sequence[Mark], stage: int) -> list[Mark]:
        """The part of the gold that the stage with this number takes from the earlier ones."""
        return []

    def label_warning(self, labels: Sequence[str]) -> str | None:
        """A warning about the labels of a corpus."""
        return None

    def assumption(self, stage: Stage, gold: Problem) -> str | None:
        """What default training on this evidence assumes beyond it."""
        if not self.is_search or not (labels := weigh_evidence(gold).span_only):
            return stage.advice(gold)
        return (
            f"The marks for {listing(labels, 30)} are positive-only: they say where some "
            f"{stage.findings} are, but not where there are none. Training will assume that "
            "unmarked text holds only a few more, and will tune that on held-out marks. This "
            "includes documents with no marks, so leave out any that nobody has annotated or "
            "matched against a list."
        )

    # Asking

    def all_labels(self, labels: Sequence[str]) -> list[str]:
        """The labels of a project for which a user names these. Raises if one cannot be."""
        kind = self.stages[-1].mark
        if labels and not self.has_labels:
            findings = self.stages[-1].findings.capitalize()
            raise InputError(f"{findings} have no labels. Leave out --labels.")
        for label in labels:
            if label_set(label) != (label,) or not label.isprintable():
                raise InputError(f"{quote(label)} is no label. Give a name, without | in it.")
            link = (1, 2) if kind.needs_link else None
            check_mark(Mark(kind.name, 0, 1, (label,), link=link), self.name, 2)
        return list(labels)

    def settings_for(self, labels: Sequence[str]) -> dict[str, Any]:
        """The settings of a component that is to learn these labels."""
        return {}

    def settings_after(self, earlier: Sequence["Task"]) -> dict[str, Any]:
        """Its settings in a generated pipeline that has these of the tasks that it builds on."""
        return {}

    def to_ask(self, stage: Stage, docs: Sequence[Doc], marks: MarksByDoc) -> MarksByDoc:
        """The marks, with any unlabelled ones that the stage is to ask about."""
        return marks

    def guess_links(self, tokens: Tokens, rng: np.random.Generator) -> list[list[Mark]]:
        """For planning on raw text: made-up marks of the earlier stages, as dense as real ones."""
        return [[] for _ in tokens.docs]
