"""Penn Treebank trees, in a folder or a zip file. NLTK parses them."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ...errors import InputError, listing, quote
from ...files import files_in, read_text
from ..base import Reading

TREES = "the treebank, as a .zip file or a folder of .mrg files"
EMPTY = "-NONE-"
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}


class Parse(NamedTuple):
    """before: for each terminal and the end, the number of real words that precede it."""

    tree: Any
    terminals: list[tuple[str, str]]
    before: list[int]


def file_name(path: str) -> str:
    """Folders are ignored, since every copy of the treebank arranges them differently."""
    return path.replace("\\", "/").rpartition("/")[2].lower()


def load_sources(text: Path, reading: Reading) -> dict[str, tuple[str, str]]:
    """For each file name, where it is and what it holds."""
    if text.suffix.lower() == ".zip" and text.is_file():
        found = list(_unzipped(text, reading))
    else:
        found = [(str(file), read_text(file, reading.encoding)) for file in files_in(text, ".mrg")]
    if not found:
        raise InputError(f"--text {text} holds no .mrg file. Name {TREES}.")
    sources: dict[str, tuple[str, str]] = {}
    for place, trees in found:
        other, known = sources.setdefault(file_name(place), (place, trees))
        if known != trees:
            raise InputError(f"{listing([other, place])} share a name and differ. Remove one.")
    return sources


def _unzipped(path: Path, reading: Reading) -> Iterator[tuple[str, str]]:
    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory() as folder:
            scratch = Path(folder, "trees.mrg")
            for name in archive.namelist():
                if name.lower().endswith(".mrg") and not file_name(name).startswith("."):
                    scratch.write_bytes(archive.read(name))
                    try:
                        yield f"{path}/{name}", read_text(scratch, reading.encoding)
                    except InputError as error:
                        message = str(error).replace(str(scratch), f"{path}/{name}")
                        raise InputError(message) from None
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(f"{path} cannot be unzipped ({error}). Name {TREES}.") from None


def parse_trees(place: str, text: str) -> list[Parse]:
    from nltk import Tree

    parses = []
    for start, end in _tree_extents(text):
        try:
            tree = Tree.fromstring(text[start:end], remove_empty_top_bracketing=True)
            if any(len(node) != 1 for node in tree.subtrees(lambda node: str in map(type, node))):
                raise ValueError
        except ValueError:
            line = text.count("\n", 0, start) + 1
            raise InputError(
                f"{place}:{line}: {quote(text[start:end])} is no tree. Balance its brackets, and "
                "give each word a tag, as in (NN dog)."
            ) from None
        terminals = tree.pos()
        before = list(accumulate((tag != EMPTY for _, tag in terminals), initial=0))
        parses.append(Parse(tree, terminals, before))
    return parses


def _tree_extents(text: str) -> Iterator[tuple[int, int]]:
    """Each outermost pair of brackets, and whatever is left unbalanced."""
    depth = start = 0
    for bracket in re.finditer("[()]", text):
        start = start if depth else bracket.start()
        depth += 1 if bracket[0] == "(" else -1
        if depth <= 0:
            yield start, bracket.end()
    if depth:
        yield start, len(text)


def tree_doc(parse: Parse, reading: Reading) -> Doc:
    real = [(word, tag) for word, tag in parse.terminals if tag != EMPTY]
    words = [_BRACKETS.get(word) or re.sub(r"\\([/*])", r"\1", word) for word, _ in real]
    return reading.sentence(words, tags=[tag for _, tag in real])
