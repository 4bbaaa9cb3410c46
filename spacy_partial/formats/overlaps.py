"""Choosing among spans that overlap."""

from collections.abc import Iterable


def longest_apart(extents: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """In the order of the text. Of two that overlap, the longer or earlier stays."""
    extents = sorted(extents, key=lambda extent: (extent[0] - extent[1], extent[0]))
    taken, kept = bytearray(max((end for _, end in extents), default=0)), []
    for start, end in extents:
        if not (taken[start] or taken[end - 1]):  # no longer one lies within it
            taken[start:end] = b"\1" * (end - start)
            kept.append((start, end))
    return sorted(kept)
