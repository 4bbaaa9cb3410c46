"""The error that users can fix, and the words for it."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper


class InputError(ValueError):
    """Data or settings that cannot be used. The message says where, what, and what to do."""


@contextmanager
def exiting_plainly() -> Iterator[None]:
    """End a command that meets bad input with a message and a non-zero exit, and no traceback."""
    if isinstance(sys.stdout, TextIOWrapper):  # Windows redirects it in a legacy code page
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except BrokenPipeError:
        raise
    except (InputError, OSError) as error:
        remedy = ". Check the path, its permissions and the free space."
        print(f"Error: {error}{remedy if isinstance(error, OSError) else ''}", file=sys.stderr)
        sys.exit(1)


def quote(value: object, limit: int = 60) -> str:
    """Show a user's value on one short line."""
    shown = repr(value)
    return shown if len(shown) <= limit else f"{shown[: limit - 4]}...{shown[-1]}"


def listing(items: Iterable[str], limit: int = 12, separator: str = ", ") -> str:
    """Join the first few items, and count the rest."""
    items = list(items)
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return separator.join(items[:limit]) + rest


def counted(count: int, noun: str) -> str:
    """For a noun whose plural adds an s."""
    return f"{count:,} {noun}{'s' * (count != 1)}"
