"""The second input of formats that keep words apart from labels."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from ..errors import InputError
from .base import Notes, Reading

T = TypeVar("T")

# Keyed by the notes, which last as long as one conversion, so a changed file is read afresh.
_LOADED: WeakKeyDictionary[Notes, dict[object, Any]] = WeakKeyDictionary()


def text_path(path: Path, reading: Reading, wanted: str) -> Path:
    if reading.text is None:
        raise InputError(f"{path} has labels but no text. Add --text with {wanted}.")
    if not reading.text.exists():
        raise InputError(f"--text {reading.text} does not exist. Name {wanted}.")
    return reading.text


def load_once(load: Callable[[Path, Reading], T], path: Path, reading: Reading) -> T:
    """Hundreds of label files may share one text."""
    loaded = _LOADED.setdefault(reading.notes, {})
    if (load, path) not in loaded:
        loaded[load, path] = load(path, reading)
    return loaded[load, path]
