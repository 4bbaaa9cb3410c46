"""Saving a component so that loading notices damage. The model's file has a checksum of its own."""

import json
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.util import get_package_version

from ..checksums import CHECKSUM, damaged
from ..errors import InputError

FORMAT_VERSION = 2  # of `cfg`. Version 1 had no checksum


def declare_requirements(nlp: Language, others: Iterable[str]) -> None:
    """Tell `spacy package` what to require.

    Left alone, it misses what no config names, and pins spacy_partial below its next minor version,
    although later releases open every saved pipeline.
    """
    release = get_package_version("spacy_partial")
    ours = f"spacy_partial>={release}" if release else "spacy_partial"
    needed = [*nlp.meta.get("requirements", ()), ours, *others]
    nlp.meta["requirements"] = list(dict.fromkeys(needed))


class SavedPipe(TrainablePipe):
    cfg: dict[str, Any]

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        self._seal()
        return super().to_bytes(exclude=exclude)

    def to_disk(self, path: Path | str, *, exclude: Iterable[str] = ()) -> None:
        self._seal()
        super().to_disk(path, exclude=exclude)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load what `to_bytes` gave."""
        if "cfg" not in exclude:
            parts: Any = srsly.msgpack_loads(bytes_data)
            self._verify(parts.get("cfg"), f"The saved {self.name}")
        super().from_bytes(bytes_data, exclude=exclude)
        self._loaded()
        return self

    def from_disk(self, path: Path | str, *, exclude: Iterable[str] = ()) -> Self:
        """Load what `to_disk` wrote."""
        path = Path(path)
        if "cfg" not in exclude:
            self._verify((path / "cfg").read_bytes(), path / "cfg")
        try:
            super().from_disk(path, exclude=exclude)
        except InputError as error:
            raise InputError(f"{path / 'model'}: {error}") from None
        self.model.loaded_from(path)
        self._loaded()
        return self

    def _loaded(self) -> None:
        """Hear that `cfg` has changed."""

    def _seal(self) -> None:
        self.cfg["version"] = max(self.cfg["version"], FORMAT_VERSION)
        # As it will be read, since srsly may round a float.
        self.cfg[CHECKSUM] = _checksum(json.loads(srsly.json_dumps(self.cfg)))

    def _verify(self, saved: bytes | str | None, place: object) -> None:
        if saved is None:
            return
        try:
            cfg = json.loads(saved)
            is_early = cfg["version"] == 1 and CHECKSUM not in cfg
            is_intact = is_early or cfg[CHECKSUM] == _checksum(cfg)
        except (ValueError, KeyError, TypeError):
            raise damaged(place) from None
        if isinstance(cfg["version"], int) and cfg["version"] > FORMAT_VERSION:
            doubt = "" if is_intact else ", or is damaged"
            raise InputError(f"{place} is from a later release{doubt}. Upgrade spacy_partial.")
        if not is_intact:
            raise damaged(place)


def _checksum(cfg: dict[str, Any]) -> int:
    """Of the values, so that a tool may change the line ends."""
    values = {key: value for key, value in cfg.items() if key != CHECKSUM}
    return zlib.crc32(json.dumps(values, sort_keys=True).encode())
