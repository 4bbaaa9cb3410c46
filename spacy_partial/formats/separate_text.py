"""The second input of formats that keep words apart from labels."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ..errors import InputError
from .base import Reading

T = TypeVar("T")


def text_path(path: Path, reading: Reading, wanted: str) -> Path:
    if reading.text is None:
        raise InputError(f"{path} has labels but no text. Add --text with {wanted}.")
    if not reading.text.exists():
        raise InputError(f"--text {reading.text} does not exist. Name {wanted}.")
    return reading.text


def load_once(load: Callable[[Path, Reading], T], path: Path, reading: Reading) -> T:
    """Hundreds of label files may share one text."""
    if (load, path) not in reading.loaded:
        reading.loaded[load, path] = load(path, reading)
    return reading.loaded[load, path]
