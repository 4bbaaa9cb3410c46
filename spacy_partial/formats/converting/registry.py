"""The formats that `convert` reads, what each can hold, and which of them each input is in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import Doc

from ...errors import InputError, listing, quote
from ...files import files_in
from ...registry import span_tasks
from ...tasks import TASKS
from .. import raw, strings
from ..base import Reading
from ..datasets import bioc, dygie, gliner, huggingface, pairs, pubtator, spert
from ..exports import CHOICES, brat, doccano, label_studio, lighttag, prodigy, webanno, xmi
from ..exports.passes import Entry
from ..json_records import values
from ..native import docbin, jsonl
from ..recognising import JSON_FILES, RECORD_FILES, TABLES, format_of
from ..roles import propbank, props, up
from ..sheets import WORKBOOKS
from ..tags import levels, slashed
from ..temporal import matres, timeml
from ..ud import conllu
from ..unmarked import UNMARKED
from ..words import kytea, segmented

OPTIONS = ("column", "columns", "text", "label_names", "quotes", *CHOICES)

Reader = Callable[[Path, Reading], Iterable[Doc | Entry]]


class Format(NamedTuple):
    """suffixes: those that name this format alone. shared: others that it reads in a folder.

    holds: the tasks that it can hold, or a function that lists them. By default, any.
    unmarked: what the format means by unmarked text, in words.
    handles: the values of --unmarked that need no more than its reader does.
    options: which of `OPTIONS` it uses.
    divided: a folder's files are parts of one corpus, and not passes over the same texts.
    read_by_extension: the reader when no --format was given, if it is stricter.
    """

    read: Reader
    suffixes: tuple[str, ...]
    shared: tuple[str, ...]
    holds: tuple[str, ...] | Callable[[], Iterable[str]] = TASKS.keys
    unmarked: str = "unknown"
    handles: tuple[str, ...] = UNMARKED
    options: tuple[str, ...] = ()
    divided: bool = False
    read_in_folder: Reader | None = None
    read_by_extension: Reader | None = None

    @property
    def tasks(self) -> tuple[str, ...]:
        return tuple(self.holds() if callable(self.holds) else self.holds)


def _tagged_tasks() -> list[str]:
    return [*span_tasks(), "tag"]


def _linked_tasks() -> list[str]:
    return [*span_tasks(), *(name for name, task in TASKS.items() if task.joins_spans)]


_PACKED = (".gz", ".bz2", ".xz", ".zst", ".tgz", ".tar", ".7z", ".zip")
_NO_ROLES = "no predicate or argument"
_IF_ANNOTATED = "outside, in a file that marks anything"
_NOT_OUTSIDE = ("unknown", "submitted")
_export = partial(Format, holds=span_tasks, options=tuple(CHOICES))
_linked = partial(_export, holds=_linked_tasks)


FORMATS = {
    "conll": Format(
        levels.read,
        (".conll", ".iob", ".iob2", ".bio"),
        (*TABLES, *WORKBOOKS),
        _tagged_tasks,
        "O is outside, and _ is unknown",
        options=("columns",),
    ),
    "conllu": Format(
        conllu.read,
        (".conllu",),
        (".conll", ".txt"),
        ("tag", "segment"),
        options=("column",),
        read_by_extension=partial(conllu.read, refuse_roles=True),
    ),
    "slashed": Format(slashed.read, (), (".pos", ".txt"), ("tag",)),
    "segmented": Format(segmented.read, (), (".txt", ".seg", ".utf8"), ("segment",)),
    "kytea": Format(kytea.read, (), (".txt", ".part"), ("segment",)),
    "jsonl": Format(
        jsonl.read, (".jsonl",), (".json",), handles=_NOT_OUTSIDE, options=("align", "offsets")
    ),
    "spacy": Format(
        docbin.read,
        (".spacy",),
        (),
        unmarked="unknown in a Doc with our marks, and outside in one with spaCy's own labels",
        handles=(),
    ),
    "text": Format(
        raw.read_lines, (), (".txt",), handles=_NOT_OUTSIDE, read_in_folder=raw.read_whole
    ),
    "up": Format(up.read, (), (".conllu",), ("srl",), _NO_ROLES),
    "props": Format(
        props.read,
        (".props", ".gold_skel"),
        (".gold_conll", ".v4_gold_conll", ".v4_gold_skel", ".conll", ".conll05"),
        ("srl",),
        _NO_ROLES,
        options=("text",),
        divided=True,
        read_in_folder=props.read_in_folder,
    ),
    "propbank": Format(
        propbank.read, (), (".txt", ".prop"), ("srl",), _NO_ROLES, options=("text",)
    ),
    "timeml": Format(
        timeml.read, (".tml",), (".xml",), ("temporal",), "no event; unlinked pairs are unknown"
    ),
    "matres": Format(
        matres.read,
        (),
        TABLES,
        ("temporal",),
        "no event; unlisted pairs are unknown",
        options=("text",),
    ),
    "table": Format(
        raw.read_table,
        WORKBOOKS,
        (".csv", ".tsv"),
        handles=_NOT_OUTSIDE,
        options=("column", "columns", "quotes", *CHOICES),
    ),
    "strings": Format(
        strings.read, (), JSON_FILES, span_tasks, "outside, since the model saw the whole text"
    ),
    "pairs": _export(
        pairs.parse,
        (),
        (*RECORD_FILES, ".py", ".txt"),
        unmarked='outside in spaCy\'s (text, {"entities": ...}), and unknown in other records',
    ),
    "huggingface": Format(
        huggingface.read,
        (".parquet",),
        (*JSON_FILES, *huggingface.SHEETS),
        _tagged_tasks,
        "O is outside, and null is unknown",
        options=("column", "label_names", "quotes"),
    ),
    "gliner": _linked(gliner.parse, (), RECORD_FILES, unmarked="outside", options=("overlaps",)),
    "pubtator": _linked(pubtator.parse, (".pubtator",), (".txt",), unmarked=_IF_ANNOTATED),
    "bioc": _linked(bioc.parse, (".bioc",), (".xml", *JSON_FILES), unmarked=_IF_ANNOTATED),
    "dygie": _linked(dygie.parse, (), JSON_FILES, unmarked="outside", options=("overlaps",)),
    "spert": _linked(spert.parse, (), JSON_FILES, unmarked="outside", options=("overlaps",)),
    "prodigy": _linked(prodigy.parse, (), JSON_FILES),
    "doccano": _linked(doccano.parse, (), JSON_FILES, options=(*CHOICES, "column")),
    # Answers to our questions may be about any task.
    "label-studio": Format(label_studio.parse, (), JSON_FILES, options=(*CHOICES, "column")),
    "brat": _linked(brat.parse, (".ann",), (".txt",)),
    "webanno": _linked(
        webanno.parse,
        (),
        (".tsv",),
        options=(*CHOICES, "column"),
        read_in_folder=partial(webanno.parse, in_folder=True),
    ),
    "xmi": _linked(
        xmi.parse,
        (".xmi",),
        (".zip",),
        options=("align", "overlaps", "column"),
        read_in_folder=partial(xmi.parse, in_folder=True),
    ),
    "lighttag": _linked(lighttag.parse, (), JSON_FILES),
}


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
                usual = name or otherwise.get(file.suffix.lower())
                name = _recognised(file, reading, file == path and not usual) or usual
            elif file == path and file.suffix.lower() == ".spacy":
                name = "spacy"  # so that a corpus can be merged with files that need --format
            elif (not name or name == "table") and (
                format_of(file, reading.encoding, reading.task) == "label-studio"
                and format_name in ("table", "label-studio")
            ):
                name = _recognised(file, reading)  # its CSV, or a storage's file with no extension
            elif name and file.suffix.lower() in JSON_FILES and name != "jsonl":
                tool = format_of(file, reading.encoding, reading.task)
                what = f"Files that look like --format {tool}, and may be misread"
                reading.notes.count(what, str(file), tool not in (None, name))
            if file == path and file.suffix.lower() in _PACKED and name != "xmi":
                raise InputError(f"{file} is packed. Unpack it, and name what it holds.")
            if name:
                found.append(File(file, name, path.is_dir(), number))
            else:
                reading.notes.count("Files skipped for their extension", str(file))
        if not found and texts.isdisjoint(paths):
            if format_name:
                raise InputError(f"{path} holds no {listing(by_extension)} file. Name the files.")
            raise InputError(
                f"No extension tells the format of {path}, and nor does its content"
                f"{_first_record(path, reading)}. Add --format "
                f"with one of: {', '.join(FORMATS)}."
            )
        files += found
    return files


def _first_record(path: Path, reading: Reading) -> str:
    """Raises the error that kept a JSON file from being recognised, if there was one."""
    is_json = path.is_file() and path.suffix.lower() in JSON_FILES
    found = list(values(path, reading.encoding)) if is_json else []
    return f", which begins {quote(found[0][1])}" if found else ""


def _recognised(path: Path, reading: Reading, any_name: bool = False) -> str | None:
    """The format of a file whose extension does not tell."""
    if name := format_of(path, reading.encoding, reading.task, any_name):
        reading.notes.count(f"Files recognised as --format {name}", str(path))
    return name
