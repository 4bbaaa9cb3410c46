"""Moving marks between the two sides of an Example, whose whitespace may differ."""

from bisect import bisect_left
from collections.abc import Sequence

from spacy.tokens import Doc

from ...annotation import Mark, describe_document
from ...errors import InputError, quote


def carry(marks: Sequence[Mark], source: Doc, target: Doc) -> Sequence[Mark]:
    """The marks of `source`, with offsets into the text of `target`."""
    if not marks:
        return marks
    texts = source.text, target.text
    if texts[0].rstrip() == texts[1].rstrip():
        return marks
    if len({"".join(text.lower().split()) for text in texts}) > 1:
        raise InputError(
            f"{describe_document(source)} is paired with another text, {quote(texts[1])}. The two "
            "sides of an Example may differ only in whitespace and case."
        )
    old, new = map(_lower_case_offsets, texts)

    def offsets(start: int, end: int) -> tuple[int, int]:
        first, last = bisect_left(old, start), bisect_left(old, end) - 1
        return (new[first], new[last] + 1) if first <= last < len(new) else (0, 0)

    def moved(mark: Mark) -> Mark:
        start, end = offsets(mark.start, mark.end)
        options, link = tuple(map(moved, mark.options)), mark.link and offsets(*mark.link)
        return mark._replace(start=start, end=end, options=options, link=link)

    return [moved(mark) for mark in marks]


def _lower_case_offsets(text: str) -> list[int]:
    """The offset of each character that is no space, twice if its lower case has two, as İ does."""
    return [k for k, char in enumerate(text) if not char.isspace() for _ in char.lower()]
