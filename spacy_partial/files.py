"""Reading text, and writing files whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from .errors import InputError


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """The file's text, with any line ends as `\\n` and no byte order mark."""
    try:
        text = path.read_text(encoding=encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Try utf-8, utf-16 or cp1252.") from None
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        line = before.count(b"\n") + 1
        raise InputError(
            f"{path}:{line}: this is not {encoding} text ({error}). Save it as UTF-8, or convert "
            "it with --encoding utf-16, --encoding cp1252 or whichever it is."
        ) from None
    if "\0" in text:
        raise InputError(
            f"{path} holds NUL characters, so it is not {encoding} text. Save it as UTF-8, or "
            "convert it with --encoding utf-16-le if it is UTF-16."
        )
    return text


def lines_in(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of `read_text`, each with its end, from a file that is never held whole."""
    try:
        with path.open(encoding=encoding) as file:
            for line in chain([file.readline().removeprefix("\ufeff")], file):
                if "\0" in line:
                    raise UnicodeError
                yield line
    except (LookupError, UnicodeError):
        read_text(path, encoding)  # which raises, and says where
        raise


def files_in(path: Path, *suffixes: str) -> list[Path]:
    """The file itself, or a folder's visible files at any depth. `suffixes` narrows either."""
    files = [path]
    if path.is_dir():
        files = [file for file in sorted(path.rglob("*")) if file.is_file()]
        files = [f for f in files if not any(p.startswith(".") for p in f.relative_to(path).parts)]
    return [file for file in files if not suffixes or file.suffix.lower() in suffixes]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path that becomes `path` if the block succeeds."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Give a scratch path whose folder takes the place of `path` if the block succeeds."""
    path = path.resolve()
    new, old = (path.with_name(f".{path.name}.{age}") for age in ("new", "old"))
    path.parent.mkdir(parents=True, exist_ok=True)
    for left_over in (new, old):
        shutil.rmtree(left_over, ignore_errors=True)
    try:
        yield new
        if path.exists():
            path.rename(old)
        new.rename(path)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(new, ignore_errors=True)


def refuse_overwriting(inputs: Iterable[Path], output: Path, flag: str = "--output") -> None:
    """Commands call the one in `overwriting`, which also keeps a file of another kind."""
    if output.exists() and any(map(output.samefile, filter(Path.exists, inputs))):
        raise InputError(f"{output} is an input, and would be overwritten. Give another {flag}.")


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def unquoted_path(argument: str | Path) -> Path:
    """On Windows, `spacy project` passes on the quotes around a path. No name there holds one."""
    return Path(str(argument).strip('"') if os.name == "nt" else argument)
