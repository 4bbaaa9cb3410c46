"""Which files the inputs name, and the format of each."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError, listing, quote
from ...files import files_in
from ..base import Reading
from ..exports import brat, webanno
from ..json_records import tool_of
from .registry import FORMATS, JSON_FILES


class File(NamedTuple):
    """input: the index of the input that it is, or lies in."""

    path: Path
    format: str
    in_folder: bool
    input: int


def find_files(
    inputs: Sequence[Path], format_name: str | None, reading: Reading, otherwise: Mapping[str, str]
) -> list[File]:
    format_name = format_name and format_name.lower()
    if format_name and format_name not in FORMATS:
        raise InputError(f"Unknown format {quote(format_name)}. Choose from: {', '.join(FORMATS)}.")
    by_extension = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
    if format_name:
        extensions = FORMATS[format_name].suffixes + FORMATS[format_name].shared
        by_extension = dict.fromkeys(extensions, format_name)
    for path in inputs:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
    listed = list(map(files_in, inputs))
    # brat's reader opens the text beside each .ann file.
    standoff = (f for f in chain(*listed) if by_extension.get(f.suffix.lower()) == "brat")
    texts = {brat.beside(file, ".txt") for file in standoff if file.suffix.lower() == ".ann"}
    files = []
    for number, (path, paths) in enumerate(zip(inputs, listed)):
        found = []
        for file in (file for file in paths if file not in texts):
            name = by_extension.get(file.suffix.lower(), None if path.is_dir() else format_name)
            if not format_name:
                name = _recognised(file, reading) or name or otherwise.get(file.suffix.lower())
            elif file == path and file.suffix.lower() == ".spacy":
                name = "spacy"  # so that a corpus can be merged with files that need --format
            elif name and FORMATS[name].shared == JSON_FILES:
                tool = tool_of(file, reading.encoding)
                what = f"Files that look like --format {tool}, and may be misread"
                reading.notes.count(what, str(file), tool not in (None, name))
            if name:
                found.append(File(file, name, path.is_dir(), number))
            else:
                reading.notes.count("Files skipped for their extension", str(file))
        if not found and texts.isdisjoint(paths):
            if format_name:
                raise InputError(f"{path} holds no {listing(by_extension)} file. Name the files.")
            raise InputError(
                f"No extension tells the format of {path}. Add --format with one of: "
                f"{', '.join(FORMATS)}."
            )
        files += found
    return files


def _recognised(path: Path, reading: Reading) -> str | None:
    """The format of a tool's export, whose extension does not tell."""
    name = None
    if path.suffix.lower() in JSON_FILES:
        name = tool_of(path, reading.encoding)
    elif path.suffix.lower() == ".tsv":
        with path.open("rb") as file:
            name = "webanno" if webanno.SIGNATURE.encode() in file.read(100) else None
    if name:
        reading.notes.count(f"Files recognised as --format {name}", str(path))
    return name
