"""What a command may replace: an earlier output of the same kind, and nothing else."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError
from .files import refuse_overwriting as refuse_overwriting_input

_HEAD = 2**16  # bytes that show a file's kind
_RECORD = 2**27  # bytes of a line or a JSON file; one of ours is never longer


class FileKind(NamedTuple):
    """name: for messages, as "a config". fits: whether a file or folder is one. It may raise.

    other: what a file that does not fit is likely to hold.
    """

    name: str
    fits: Callable[[Path], bool]
    other: str = ""


def refuse_overwriting(
    inputs: Iterable[Path], output: Path, kind: FileKind, flag: str = "--output"
) -> None:
    """Call it before the work. Annotation is dear, and a slip of the shell's completion is easy."""
    if not output.exists():
        return
    refuse_overwriting_input(inputs := list(inputs), output, flag)
    folder = output.resolve() if output.is_dir() else None
    for path in filter(Path.exists, inputs):
        if folder and path.resolve().is_relative_to(folder):
            raise InputError(
                f"{output} is a folder that holds the input {path}. Give another {flag}."
            )
    if not output.is_dir() and not output.is_file():
        raise InputError(f"{output} is a device or a pipe. Give a file's name as {flag}.")
    files = output.rglob("*") if output.is_dir() else [output]
    if not any(file.is_file() and file.stat().st_size for file in files):
        return
    try:
        fits = kind.fits(output)
    except Exception:  # whatever a parser raises on a file of another kind
        fits = False
    if not fits and output.is_dir():
        raise InputError(
            f"{output} is a folder. It holds other files, which would be lost. Give another {flag}."
        )
    if not fits:
        other = kind.other or f"something other than {kind.name}"
        raise InputError(
            f"{output} holds {other}, which would be lost. Give another {flag}, or delete the file."
        )


def head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD)


def first_record(path: Path) -> Any:
    """Of JSON Lines."""
    with path.open("rb") as file:
        return json.loads(file.readline(_RECORD))


def whole_json(path: Path) -> Any:
    with path.open("rb") as file:
        return json.loads(file.read(_RECORD))


def json_with(name: str, *keys: str) -> FileKind:
    """A JSON object that has these keys."""
    return FileKind(name, lambda path: whole_json(path).keys() >= set(keys))


PIPELINE = FileKind(
    "a pipeline", lambda path: all((path / name).is_file() for name in ("meta.json", "config.cfg"))
)


@contextmanager
def owning(folder: Path, if_taken: str) -> Iterator[None]:
    """Keep other commands out of a folder, which they are told by `if_taken`.

    SQLite's lock works on every system, and ends with the process however that ends.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = sqlite3.connect(folder / ".lock", timeout=0)
    except sqlite3.Error as error:
        raise InputError(f"{folder} cannot be written ({error}). Check its permissions.") from None
    with closing(lock):
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise InputError(if_taken) from None
        except sqlite3.DatabaseError:
            raise InputError(f"{folder / '.lock'} is not ours. Name another folder.") from None
        yield
