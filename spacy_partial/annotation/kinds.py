"""The kinds of mark: what each says, how it is put into words, and what it must hold."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from ..errors import quote

Labels = tuple[str, ...]

_NO_LABELS = frozenset("_?O")  # what columns use for unknown and outside
_BIO_TAG = re.compile(r"O|[BILU](-.+)?")


def _any_labels(labels: Labels) -> str | None:
    return None


def _real_labels(labels: Labels) -> str | None:
    if blank := _NO_LABELS.intersection(labels):
        return (
            f"{quote(min(blank))} is no label for a {{kind}}. Give none if it is unknown, and "
            "use an outside mark for tokens that are in no span."
        )
    return None


def _some_label(labels: Labels) -> str | None:
    return None if labels else "This tag mark has no label. Give one, or leave the token unmarked."


def _bio_tags(labels: Labels) -> str | None:
    if all(map(_BIO_TAG.fullmatch, labels)):
        return _some_label(labels)
    return f"{quote('|'.join(labels))} is not a tag. Write O, B-LABEL or I-LABEL, or a set with |."


def _yes_or_no(labels: Labels) -> str | None:
    is_clear = labels in (("yes",), ("no",))
    return None if is_clear else "A boundary mark has the label yes or no. Give it one."


@dataclass(frozen=True)
class MarkKind:
    """The first group of fields holds in every task. A task may vary the second with `replace`.

    statement: the mark as a sentence, with its text `here`, the linked text `there`, and its label.
    unlabelled: the word that stands for the label in that sentence, if there is none.
    claims: it may put tokens in a span.
    denies: it says what is not there.
    exhaustive: it says that its region holds nothing but what is marked.
    divisible: cut in two, it still says the same.
    pairs: its link is its other end. Any other link names the predicate that a mark is said for.
    at_offset: it is about the point where it starts, and not about a stretch.
    has_options: it lists alternatives.
    escapes_bar: its labels come from a treebank, and `BAR` stands for | in them.
    has_arguments: what it marks can have arguments, which link to it.

    link: what messages call its link. None if it takes none.
    needs_link: the link cannot be left out.
    takes_labels: given the labels and whether there is a link, whether it can have them.
    complaint: what is wrong with the labels, if anything.
    """

    name: str
    statement: str = "{here} is {label}{of}"
    unlabelled: str = "one"
    claims: bool = False
    denies: bool = False
    exhaustive: bool = False
    divisible: bool = False
    pairs: bool = False
    at_offset: bool = False
    has_options: bool = False
    escapes_bar: bool = False
    has_arguments: bool = False

    link: str | None = None
    needs_link: bool = False
    takes_labels: Callable[[Labels, bool], bool] | None = None
    complaint: Callable[[Labels], str | None] = _any_labels

    def in_words(self, here: str, there: str, label: str) -> str:
        linked = {"of": f" of {there}", "argument": " argument"}
        return self.statement.format(
            here=here,
            there=there,
            label=label or self.unlabelled,
            a="a" if label == "yes" else "no",
            others="other arguments" if there else "others",
            **(linked if there else dict.fromkeys(linked, "")),
        )

    def without_labels(self) -> "MarkKind":
        return replace(self, takes_labels=_never)


def _never(labels: Labels, is_linked: bool) -> bool:
    return False


SPAN = MarkKind("span", claims=True, complaint=_real_labels)
EITHER = MarkKind("either", claims=True, has_options=True)
REJECT = MarkKind("reject", "{here} is not {label}{of}", denies=True)
OUTSIDE = MarkKind("outside", "{here} is no part of any{argument}{of}", denies=True, divisible=True)
COMPLETE = MarkKind("complete", "there are no {others}{of}", exhaustive=True, divisible=True)
OUTER = replace(COMPLETE, name="outer", statement="there are no others, except inside these")
TAG = MarkKind("tag", claims=True, escapes_bar=True, complaint=_some_label)
BIO_TAG = replace(TAG, complaint=_bio_tags)
PREDICATE = MarkKind("predicate", "{here} is a predicate", claims=True, has_arguments=True)
ROLE = MarkKind("role", claims=True, link="predicate", needs_link=True, complaint=_real_labels)
EVENT = MarkKind("event", "{here} is an event", claims=True).without_labels()
RELATION = MarkKind(
    "relation",
    "{here} is {label} {there}",
    "related to",
    claims=True,
    pairs=True,
    link="target event",
    needs_link=True,
    complaint=_real_labels,
)
WORD = MarkKind("word", "{here} is one word").without_labels()
BOUNDARY = MarkKind("boundary", "{a} word begins at {here}", at_offset=True, complaint=_yes_or_no)

KINDS = {
    kind.name: kind
    for kinds in [
        (SPAN, EITHER, REJECT, OUTSIDE, COMPLETE, OUTER, TAG),
        (PREDICATE, ROLE, EVENT, RELATION, WORD, BOUNDARY),
    ]
    for kind in kinds
}
UNKNOWN_KIND = MarkKind("unknown")
