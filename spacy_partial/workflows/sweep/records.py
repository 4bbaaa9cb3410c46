"""A sweep's folder: its settings, and a line for each finished run."""

import json
import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...errors import InputError, listing, quote
from ...files import read_text, write_text
from ...overwriting import FileKind, json_with, owning, refuse_overwriting
from .study import RECORD_VERSION, Run

Record = dict[str, Any]

# Settings that are too long or opaque to show
_DIGESTS = ("config", "label_names", "initial", "pool", "test", "also_test")


def read_records(path: Path) -> dict[Run, Record]:
    """A last line with no line end was cut short by an interruption, and is no record."""
    records = {}
    for number, line in enumerate(path.read_bytes().split(b"\n")[:-1], start=1):
        try:
            record = json.loads(line)
            run = Run(*(record[field] for field in Run._fields))
            version, _ = int(record["version"]), float(record["f"])
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path}:{number} is no record of a run. Delete the line.") from None
        if version > RECORD_VERSION:
            raise InputError(
                f"{path}:{number} has format version {version}. Upgrade spacy_partial."
            )
        records[run] = record
    return records


def write_records(path: Path, records: Iterable[Record]) -> None:
    write_text(path, "".join(json.dumps(record) + "\n" for record in records))


class Records:
    """Opens a new folder, or one that a sweep with the same settings left. Repeats may be added.

    It keeps other sweeps out of the folder until it is closed.
    """

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        if_taken = f"Another sweep is using {folder}. Wait for it, or choose another --output."
        with ExitStack() as stack:
            stack.enter_context(owning(folder, if_taken))
            self._open(folder, settings)
            self.close = stack.pop_all().close

    def _open(self, folder: Path, settings: dict[str, Any]) -> None:
        self._path, settings_path = folder / "runs.jsonl", folder / "settings.json"
        settings = {"version": RECORD_VERSION, **settings}
        self.finished = read_records(self._path) if self._path.exists() else {}
        if self.finished:
            _require_same(settings_path, settings)
        refuse_overwriting([], settings_path, json_with("a sweep's settings", "version", "repeats"))
        of_a_sweep = FileKind("a sweep's results", lambda _: settings_path.exists())
        for name in ("runs.jsonl", "report.html", "plot.png"):
            refuse_overwriting([], folder / name, of_a_sweep)
        write_text(settings_path, json.dumps(settings, indent=2) + "\n")
        self.tidy()

    def add(self, run: Run, record: Record) -> None:
        with self._path.open("a", encoding="utf-8", newline="\n") as file:
            file.write(json.dumps(record) + "\n")
            file.flush()
            os.fsync(file.fileno())
        self.finished[run] = record

    def tidy(self) -> list[Record]:
        """Rewrite the records in the order of the grid, and return them."""
        records = [self.finished[run] for run in sorted(self.finished)]
        write_records(self._path, records)
        return records


def _require_same(path: Path, settings: dict[str, Any]) -> None:
    remedy = f"Choose another --output, or delete {path.parent} to start again."
    try:
        earlier = json.loads(read_text(path))
        repeats = int(earlier["repeats"])
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(f"{path.parent} holds runs, but not their settings. {remedy}") from None
    changed = [
        key if key in _DIGESTS else f"{key} was {quote(earlier.get(key))}, not {quote(value)}"
        for key, value in settings.items()
        if key != "repeats" and earlier.get(key) != value
    ]
    if changed:
        differences = listing(changed, separator="; ")
        raise InputError(
            f"{path.parent} holds a sweep with other settings or data ({differences}), and "
            f"the two cannot be mixed. {remedy}"
        )
    if settings["repeats"] < repeats:
        raise InputError(
            f"{path.parent} holds a sweep of {repeats} repeats, and --repeats is "
            f"{settings['repeats']}. Give {repeats} or more, or choose another --output."
        )
