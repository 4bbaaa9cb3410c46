"""Saved state that shows when it has been damaged."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import srsly

from .errors import InputError

CHECKSUM = "checksum"
_WIDTH = 4  # bytes of a CRC-32
_BYTES_A_READ = 2**20


def damaged(what: object) -> InputError:
    return InputError(f"{what} is damaged. Copy it again from where it was saved, or train again.")


def sealed(state: Mapping[str, Any]) -> bytes:
    """A msgpack map, whose last bytes are the checksum of all those before."""
    body = srsly.msgpack_dumps({**state, CHECKSUM: bytes(_WIDTH)})[:-_WIDTH]
    return body + _checksum(body)


@contextmanager
def unsealed(data: bytes, version_key: str, latest: int, first_sealed: int) -> Iterator[Any]:
    """What `sealed` was given, or what a version before `first_sealed` saved with no checksum.

    In those, damage shows only where the block cannot make sense of it.
    """
    try:
        saved: Any = srsly.msgpack_loads(data)
        version = saved[version_key]
        is_intact = _checksum(memoryview(data)[:-_WIDTH]) == data[-_WIDTH:]
        if version > latest:
            doubt = "" if is_intact else ", or is damaged"
            raise InputError(
                f"This model has format version {version}{doubt}. Upgrade spacy_partial."
            )
        if not is_intact and (version >= first_sealed or CHECKSUM in saved):
            raise damaged("This model")
    except InputError:
        raise
    except Exception:  # msgpack and NumPy raise whatever the bytes lead to
        raise damaged("This model") from None
    try:
        yield saved
    except (KeyError, IndexError, TypeError):
        if is_intact:
            raise
        raise damaged("This model") from None


def checksum_of_files(files: Iterable[Path]) -> str:
    checksum = 0
    for path in files:
        with path.open("rb") as file:
            while block := file.read(_BYTES_A_READ):
                checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_WIDTH)
