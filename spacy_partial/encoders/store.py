"""Vectors on disk, so that no passage is encoded twice. Losing any of them costs only time."""

import logging
import math
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import InputError

FORMAT_VERSION = 1
FOLDER_VARIABLE, SIZE_VARIABLE = "SPACY_PARTIAL_CACHE", "SPACY_PARTIAL_CACHE_GB"
_USUAL_GIGABYTES = 10
_SECONDS_TO_WAIT = 60  # for another process to finish writing
_SCHEMA = "CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, checksum INTEGER, value BLOB)"
_BYTES_IN_USE = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""

logger = logging.getLogger("spacy")


@dataclass(frozen=True)
class Store:
    """Bytes by key, in one SQLite file. Beyond `max_bytes`, the oldest entries go.

    Each call has a connection of its own, so threads and processes can share a store.
    """

    folder: Path
    max_bytes: int

    @staticmethod
    def from_environment() -> "Store":
        """The store in the user's cache folder, or where the environment says."""
        size = os.environ.get(SIZE_VARIABLE) or _USUAL_GIGABYTES
        try:
            gigabytes = float(size)
        except ValueError:
            gigabytes = math.nan
        if not 0 <= gigabytes < math.inf:
            raise InputError(
                f"{SIZE_VARIABLE} is {size!r}. Give a number of gigabytes, or 0 to store nothing."
            )
        if not (folder := os.environ.get(FOLDER_VARIABLE)):
            from platformdirs import user_cache_dir

            folder = user_cache_dir("spacy_partial", appauthor=False)
        return Store(Path(folder), int(gigabytes * 1e9))

    @property
    def path(self) -> Path:
        """The file. Another version of the format has another one."""
        return self.folder / f"vectors-v{FORMAT_VERSION}.sqlite"

    def read(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        """The entries that are there and whole."""
        found: dict[bytes, bytes] = {}
        if not self.max_bytes:
            return found
        with self._tolerating_failure(), self._connection() as database:
            database.execute("BEGIN")  # one lock for all the keys
            for key in keys:
                rows = database.execute("SELECT checksum, value FROM entries WHERE key = ?", [key])
                for checksum, value in rows:
                    if isinstance(value, bytes) and checksum == _checksum(key, value):
                        found[key] = value
        return found

    def write(self, entries: Mapping[bytes, bytes]) -> None:
        """Add all of these entries, or none."""
        if not self.max_bytes:
            return
        rows = [(key, _checksum(key, value), value) for key, value in entries.items()]
        with self._tolerating_failure(), self._connection() as database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
            oldest = "DELETE FROM entries WHERE rowid = (SELECT min(rowid) FROM entries)"
            while database.execute(_BYTES_IN_USE).fetchone()[0] > self.max_bytes:
                if not database.execute(oldest).rowcount:
                    break

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        # Vectors give away much of the text that they came from.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=_SECONDS_TO_WAIT)) as database, database:
            database.execute(_SCHEMA)
            yield database

    @contextmanager
    def _tolerating_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            _warn_once(
                f"Vectors cannot be kept in {self.path} ({error}), so texts may be encoded more "
                f"than once. Set {FOLDER_VARIABLE} to a folder with room that you can write to."
            )
        except sqlite3.DatabaseError as error:
            _warn_once(f"{self.path} is damaged ({error}), and is begun again.")
            with suppress(OSError):
                self.path.unlink()


def _checksum(key: bytes, value: bytes) -> int:
    """SQLite does not notice a changed byte within a value."""
    return zlib.crc32(value, zlib.crc32(key))


@cache
def _warn_once(message: str) -> None:
    logger.warning(message)
