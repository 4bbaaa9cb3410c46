"""What the command line gives a work folder."""

import codecs
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError, quote
from ..files import files_in, read_text
from ..formats.base import Notes
from ..formats.sheets import WORKBOOKS
from ..workflows.asking.warm_start import Start


@dataclass
class Sources:
    """All of it may be missing when a folder is resumed."""

    texts: Sequence[Path] = ()
    task: str | None = None
    labels: str | None = None
    terms: Path | None = None
    lang: str | None = None
    format: str | None = None
    column: str | None = None
    encoding: str = "utf-8"
    start: Start = field(default_factory=Start)
    notes: Notes = field(default_factory=Notes)
    relations: str | None = None
    annotators: str | None = None
    overlap: float | None = None


def read_names(given: str | None, flag: str, encoding: str) -> list[str]:
    """Labels or people, from a list with commas or from a file."""
    given = given or ""
    is_file = _is_label_file(given)
    if not is_file and given.lower().endswith((".txt", ".csv")):
        raise InputError(
            f"{given} does not exist. Give {flag} A,B or a file with one on each line."
        )
    lines = read_text(Path(given), encoding).strip().split("\n") if is_file else [given]
    labels = list(filter(None, map(str.strip, lines if lines[1:] else re.split("[,;]", lines[0]))))
    if several := [label for label in labels if re.search(r"\w[\"']?[,;\t]", label)]:
        raise InputError(f"{given} has the line {quote(several[0])}. Write one on each line.")
    return labels


def _is_label_file(given: str) -> bool:
    return "," not in given and len(given) < 250 and Path(given).is_file()


def refuse_shared_encoding(sources: Sources) -> None:
    """A list from a spreadsheet is often in another encoding than the texts."""

    def changes(file: Path) -> bool:
        if not file.is_file() or file.suffix.lower() in (".spacy", *WORKBOOKS):
            return False
        data = file.read_bytes().removeprefix(codecs.BOM_UTF8)
        return data.decode(sources.encoding, "replace") != data.decode(errors="replace")

    if sources.encoding == "utf-8":
        return
    inputs = {
        "the texts": [file for path in sources.texts for file in files_in(path)],
        "--terms": [sources.terms] if sources.terms else [],
    }
    for name in ("labels", "relations", "annotators"):
        given = getattr(sources, name) or ""
        inputs[f"--{name}"] = [Path(given)] if _is_label_file(given) else []
    with suppress(LookupError):  # reading says that the encoding is unknown
        changed = [name for name, files in inputs.items() if any(map(changes, files))]
        if len(changed) > 1:
            raise InputError(
                f"--encoding {sources.encoding} would apply to {' and '.join(changed)}, which may "
                "not all have it. Save them as UTF-8, or start with the texts and --labels A,B, "
                "and add each other file in a further command, with its own --encoding."
            )
