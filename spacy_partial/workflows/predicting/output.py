"""What each kind of output file provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from spacy.tokens import Doc

from ...formats.texts import Text
from ...overwriting import FileKind
from .findings import Found


@dataclass
class Output(ABC):
    """`render` may run in another process, and `writing` takes what it returns, in order.

    columns: the inputs' own, if the output `needs_columns` before its first row.
    has_links: whether a finding may be linked to another stretch of text.
    """

    kind: ClassVar[FileKind]
    needs_columns: ClassVar[bool] = False

    pipeline: str
    columns: Sequence[str] = ()
    has_links: bool = False

    @abstractmethod
    def render(
        self, texts: Sequence[Text], docs: Sequence[Doc], found: Sequence[list[Found]]
    ) -> Any:
        """One batch."""

    @abstractmethod
    def writing(self, path: Path) -> AbstractContextManager[Callable[[Any], Any]]:
        """Give the function that writes a rendered batch."""
