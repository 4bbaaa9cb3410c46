"""Questions, answers, and the marks that an answer makes. Every way of asking shares these."""

from typing import NamedTuple

from ..errors import InputError, quote
from .marks import SPAN_TASKS, Mark, either, label_set

Edges = tuple[int, int]

QUESTION_KINDS = {
    **dict.fromkeys(SPAN_TASKS, ("span", "tag")),
    "srl": ("predicate", "argument", "role"),
    "temporal": ("event", "relation"),
    "tag": ("tag",),
    "segment": ("word", "boundary"),
}
VERDICTS = ("yes", "no", "none")
REVERSED = " (reversed)"  # ends the inverse of a relation that is in no table
_UNLABELLED = ("word", "boundary", "predicate", "event")


class Question(NamedTuple):
    """About the characters from `start` up to `end` of the document numbered `doc`.

    link: an argument's predicate, or a relation's target event.
    context: what is shown, and so has to be read.
    proposal: the label that yes accepts, if a model or a list has one.
    labels: those still possible, the likeliest first. A tag of a span task is a BIO tag.
    probability: a model's chance that the answer is yes.
    group: questions that share it share their context, and are asked in a row.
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

    @property
    def place(self) -> tuple[int, int, int, Edges | None]:
        return self.doc, self.start, self.end, self.link

    @property
    def takes_labels(self) -> bool:
        return self.kind not in _UNLABELLED

    @property
    def about_span(self) -> bool:
        """Whether an answer may move its edges."""
        return self.task != "tag" and self.kind not in ("boundary", "role", "relation")

    def wording(self, text: str) -> str:
        here, there = (f"“{text[a:b]}”" for a, b in (self.place[1:3], self.link or (0, 0)))
        label = self.proposal
        return {
            "span": f"Is {here} one {label or 'span, and with which label'}?",
            "tag": f"Is {here} tagged {label}?" if label else f"Which tag has {here}?",
            "word": f"Is {here} one word?",
            "boundary": f"Does a word begin at {here}?",
            "predicate": f"Is {here} a predicate?",
            "event": f"Is {here} an event?",
            "argument": f"Is {here} {f'the {label}' if label else 'an argument'} of {there}?",
            "role": f"Is {here} the {label} of {there}?"
            if label
            else f"Which role has {here} for {there}?",
            "relation": f"Is {here} {label} {there}?"
            if label
            else f"How does {here} relate to {there}?",
        }[self.kind]


class Answer(NamedTuple):
    """verdict: yes (as proposed, or as corrected here), no (not as proposed), or none (these
        tokens are in no span).
    labels: the right label in place of the proposal. Several mean one of these.
    spans: the right edges in place of those asked about. Several mean one of these.
    """

    verdict: str = "yes"
    labels: tuple[str, ...] = ()
    spans: tuple[Edges, ...] = ()


def marks_of(question: Question, answer: Answer) -> list[Mark]:
    """What the answer says, and nothing about the rest of the text."""
    kind, labels = question.kind, label_set(answer.labels)
    if answer.verdict not in VERDICTS:
        raise InputError(f"The answer is {quote(answer.verdict)}. Give yes, no or none.")
    if labels and not question.takes_labels:
        raise InputError(f'The answer is {quote("|".join(labels))}. Write "yes" or "no".')
    if answer.spans and not question.about_span:
        raise InputError(f"The edges of a {kind} cannot be moved. Change only the answer.")
    if answer.verdict != "yes" and (labels or answer.spans):
        raise InputError(f"The answer {answer.verdict} takes no label or edges. Remove them.")
    if kind == "boundary":
        said = "yes" if answer.verdict == "yes" else "no"
        return [Mark("boundary", question.start, question.start + 1, (said,))]
    if answer.verdict == "yes":
        mark = _accepted(question, labels or label_set(question.proposal), answer.spans)
    else:
        mark = _denied(question) if answer.verdict == "no" else _nothing(question)
    return [as_written(mark)]


def as_written(mark: Mark) -> Mark:
    """A relation with a reversed label is the plain one, from its target."""
    flags = {label.endswith(REVERSED) for label in mark.labels}
    if not mark.link or True not in flags:
        return mark
    if False in flags:
        raise InputError("One mark cannot hold relations in both directions. Choose one label.")
    labels = tuple(label.removesuffix(REVERSED) for label in mark.labels)
    return Mark(mark.kind, *mark.link, labels, link=(mark.start, mark.end))


def _accepted(question: Question, labels: tuple[str, ...], spans: tuple[Edges, ...]) -> Mark:
    kind = "role" if question.kind == "argument" else question.kind
    if not labels and question.kind in ("tag", "role", "relation") and not spans:
        raise InputError("This question proposes no label for yes to accept. Answer with a label.")
    if kind == "tag" and question.about_span and spans:
        names = [label[2:] if _is_bio(label) else label for label in labels if label != "O"]
        kind, labels = "span", label_set(names)
    elif kind == "tag" and question.about_span:  # a bare label does not say where its span begins
        labels = label_set([own if _is_bio(own) else f"B-{own}|I-{own}" for own in labels])
    marks = [
        Mark(kind, *edges, labels, link=question.link)
        for edges in dict.fromkeys(spans or [question.place[1:3]])
    ]
    if len(marks) > 1 and kind != "span":
        raise InputError(f"A {question.kind} has one pair of edges. Choose one, or skip it.")
    return either(marks) if len(marks) > 1 else marks[0]


def _denied(question: Question) -> Mark:
    kind, proposal = question.kind, label_set(question.proposal)
    if kind in ("predicate", "event"):  # a longer one is given by moving the edges
        return _nothing(question)
    if kind in ("tag", "relation", "role"):
        others = label_set([label for label in question.labels if label not in proposal])
        if not proposal or not (others or kind == "role"):
            raise InputError("No says nothing here, since no label is proposed. Give a label.")
        if kind != "role":
            return Mark(kind, question.start, question.end, others, link=question.link)
    # No to a proposed argument denies the argument. Its role is corrected by giving another.
    labels = () if kind == "argument" else proposal
    return Mark("reject", question.start, question.end, labels, link=question.link)


def _nothing(question: Question) -> Mark:
    if not question.about_span or question.kind == "word":
        wanted = "a label" if question.takes_labels else "yes or no"
        raise InputError(f"None is no answer about a {question.kind}. Give {wanted}.")
    return Mark("outside", question.start, question.end, link=question.link)


def _is_bio(label: str) -> bool:
    return label == "O" or label[:2] in ("B-", "I-")
