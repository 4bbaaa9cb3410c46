"""Questions, answers, and the marks that an answer makes. Every way of asking shares these."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, NamedTuple

from ..errors import InputError, quote
from ..registry import get_task
from ..structures.selection.pairing import REVERSED
from .kinds import COMPLETE, SPAN, MarkKind
from .marks import Mark, either, label_set

Edges = tuple[int, int]
Position = tuple[int, int, int, Edges | None]  # the document, start, end and link

VERDICTS = ("yes", "no", "none")
NOTHING_TO_DENY = "No says nothing here, since no label is proposed. Give a label."


class Question(NamedTuple):
    """About the characters from `start` up to `end` of the document numbered `doc`.

    link: an argument's predicate, or a relation's target event.
    context: what is shown, and so has to be read.
    proposal: the label that yes accepts, if a model or a list has one.
    labels: those still possible, the likeliest first. A tag of a span task is a BIO tag.
    probability: a model's chance that the answer is yes.
    group: questions that share it share their context, and are asked in a row.
    chosen: how it was, which its answer's marks record.
    """

    task: str
    kind: str
    doc: int
    start: int
    end: int
    link: Edges | None = None
    context: Edges = (0, 0)
    proposal: str | None = None
    labels: tuple[str, ...] = ()
    probability: float | None = None
    group: int = 0
    chosen: str | None = None

    @property
    def position(self) -> Position:
        return self.doc, self.start, self.end, self.link

    @property
    def traits(self) -> "QuestionKind":
        """What its kind means in its task."""
        return get_task(self.task).question_kinds[self.kind]

    @property
    def takes_labels(self) -> bool:
        return self.traits.takes_labels

    @property
    def about_span(self) -> bool:
        """Whether an answer may move its edges."""
        return self.traits.about_span

    def wording(self, text: str) -> str:
        here, there = (f"“{text[a:b]}”" for a, b in (self.position[1:3], self.link or (0, 0)))
        template = (self.proposal and self.traits.proposing) or self.traits.wording
        return template.format(here=here, there=there, label=self.proposal)


class Found(NamedTuple):
    """A span that a person marked. Several labels mean one of these."""

    start: int
    end: int
    labels: tuple[str, ...] = ()


class Answer(NamedTuple):
    """verdict: yes (as proposed, or as corrected here), no (not as proposed), or none (these
        tokens are in no span).
    labels: the right label in place of the proposal. Several mean one of these.
    spans: the right edges in place of those asked about. Several mean one of these.
    found: for a question about a whole sentence, all the spans in it.
    """

    verdict: str = "yes"
    labels: tuple[str, ...] = ()
    spans: tuple[Edges, ...] = ()
    found: tuple[Found, ...] | None = None


@dataclass(frozen=True)
class QuestionKind:
    """What is asked, and the mark that each verdict makes. This one asks for a variable's label.

    mark: the kind of mark that yes makes.
    wording, proposing: the question with no proposal, and with one.
    takes_labels: an answer may give labels.
    proposes_label: the stage that asks knows the label. If not, it asks for yes or no.
    """

    name: str
    mark: MarkKind
    wording: str
    proposing: str = ""
    takes_labels: bool = True
    proposes_label: bool = True
    about_span: ClassVar[bool] = False
    unlocks: ClassVar[bool] = False  # a yes opens questions of a later stage
    is_whole: ClassVar[bool] = False  # it asks for all that a sentence holds
    nests: ClassVar[bool] = False  # the spans that it asks about may overlap

    def choices(self, labels: Sequence[str]) -> tuple[str, ...]:
        """The labels that an answer can give, in a task with these."""
        return tuple(labels) if self.takes_labels else ()

    @property
    def awaits_label(self) -> bool:
        """Whether a later stage labels what this asks about, as a role does an argument."""
        return self.takes_labels and not self.proposes_label

    def accept(self, question: Question, labels: tuple[str, ...], spans: Sequence[Edges]) -> Mark:
        if not labels:
            raise InputError(
                "This question proposes no label for yes to accept. Answer with a label."
            )
        return Mark(self.mark.name, question.start, question.end, labels, link=question.link)

    def deny(self, question: Question) -> Mark:
        proposal = label_set(question.proposal)
        others = label_set([label for label in question.labels if label not in proposal])
        if not proposal or not others:
            raise InputError(NOTHING_TO_DENY)
        return Mark(self.mark.name, question.start, question.end, others, link=question.link)

    def nothing(self, question: Question) -> Mark:
        wanted = "a label" if self.takes_labels else "yes or no"
        raise InputError(f"None is no answer about a {self.name}. Give {wanted}.")


class SpanQuestion(QuestionKind):
    """Is this run of tokens one span? An answer may move its edges."""

    about_span = True

    def accept(self, question: Question, labels: tuple[str, ...], spans: Sequence[Edges]) -> Mark:
        marks = [
            Mark(self.mark.name, *edges, labels, link=question.link)
            for edges in dict.fromkeys(spans or [question.position[1:3]])
        ]
        if len(marks) > 1 and self.mark is not SPAN:
            raise InputError(f"A {self.name} has one pair of edges. Choose one, or skip it.")
        return either(marks) if len(marks) > 1 else marks[0]

    def deny(self, question: Question) -> Mark:
        """Where a later stage proposed the label, no denies the span, and not only that label."""
        labels = label_set(question.proposal) if self.proposes_label else ()
        return Mark("reject", question.start, question.end, labels, link=question.link)

    def nothing(self, question: Question) -> Mark:
        return Mark("outside", question.start, question.end, link=question.link)


class SentenceQuestion(SpanQuestion):
    """Which spans does this sentence hold? Only an answer that lists them makes it complete. Any
    other means what it does for a span, so a program that does not know it says nothing false.
    """

    is_whole = True

    def nothing(self, question: Question) -> Mark:
        return Mark(COMPLETE.name, question.start, question.end)


def marks_of(question: Question, answer: Answer) -> list[Mark]:
    """What the answer says, and nothing about the rest of the text."""
    if answer.found is None:
        marks = [_one_mark(question, answer)]
    else:
        marks = _whole_sentence(question, answer.found)
    return [mark.as_answer(question.chosen) for mark in marks]


def _whole_sentence(question: Question, found: Sequence[Found]) -> list[Mark]:
    kind = question.traits
    if not kind.is_whole:
        raise InputError(
            f"This question is about one {kind.name}, and its answer lists spans. Write yes, no, "
            "none or a label."
        )
    spans = sorted({Mark(kind.mark.name, a, b, label_set(labels)) for a, b, labels in found})
    for span in spans:
        if span.end <= question.start or question.end <= span.start:
            raise InputError(
                f"The span from {span.start} to {span.end} is not in the sentence, which runs from "
                f"{question.start} to {question.end}. Count characters from the start of the text."
            )
    for first, second in () if kind.nests else pairwise(spans):
        if second.start < first.end:
            raise InputError(
                f"The spans at {first.start}-{first.end} and {second.start}-{second.end} overlap. "
                "Keep one of them."
            )
    return [*spans, kind.nothing(question)]


def _one_mark(question: Question, answer: Answer) -> Mark:
    kind, labels = question.traits, label_set(answer.labels)
    if answer.verdict not in VERDICTS:
        raise InputError(f"The answer is {quote(answer.verdict)}. Give yes, no or none.")
    if labels and not question.takes_labels:
        raise InputError(f'The answer is {quote("|".join(labels))}. Write "yes" or "no".')
    if answer.spans and not question.about_span:
        raise InputError(f"The edges of a {kind.name} cannot be moved. Change only the answer.")
    if answer.verdict != "yes" and (labels or answer.spans):
        raise InputError(f"The answer {answer.verdict} takes no label or edges. Remove them.")
    if answer.verdict == "yes":
        mark = kind.accept(question, labels or label_set(question.proposal), answer.spans)
    else:
        mark = kind.deny(question) if answer.verdict == "no" else kind.nothing(question)
    return as_written(mark)


def as_written(mark: Mark) -> Mark:
    """A relation with a reversed label is the plain one, from its target."""
    flags = {label.endswith(REVERSED) for label in mark.labels}
    if not mark.link or True not in flags:
        return mark
    if False in flags:
        raise InputError("One mark cannot hold relations in both directions. Choose one label.")
    labels = tuple(label.removesuffix(REVERSED) for label in mark.labels)
    return Mark(mark.kind, *mark.link, labels, link=(mark.start, mark.end))
