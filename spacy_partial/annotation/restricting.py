"""Marks that speak for some labels only, where they would otherwise deny all."""

from collections.abc import Iterable, Iterator

from .marks import Mark


def denies_all(mark: Mark) -> bool:
    if mark.kind == "tag":
        return "O" in mark.labels
    return mark.traits.divisible and not mark.labels


def restricted(marks: Iterable[Mark], labels: tuple[str, ...], foreign: set[str]) -> Iterator[Mark]:
    """The marks, with what denies all labels denying `labels`, and leaving `foreign` open."""
    for mark in marks:
        if not denies_all(mark):
            yield mark
        elif mark.kind == "tag" and len(mark.labels) > 1:
            more = (f"{prefix}-{label}" for label in foreign for prefix in "BI")
            yield mark._replace(labels=(*mark.labels, *more))
        elif labels:
            yield mark._replace(kind="outside" if mark.kind == "tag" else mark.kind, labels=labels)
