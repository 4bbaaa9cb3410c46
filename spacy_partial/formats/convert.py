"""Reading files of any format into one checked corpus."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import Doc

from ..annotation.marks import kinds_of
from ..errors import InputError, listing, quote
from ..files import refuse_overwriting
from ..progress import progress
from ..tasks import TASKS, get_task, tasks_held
from . import (
    conll,
    conllu,
    docbin,
    jsonl,
    kytea,
    matres,
    propbank,
    props,
    segmented,
    slashed,
    text,
    timeml,
    up,
)
from .base import Reading
from .corpus import visible_files
from .merging import merged
from .unmarked import UNMARKED, apply_unmarked

Reader = Callable[[Path, Reading], Iterable[Doc]]


class Format(NamedTuple):
    """own: extensions that name this format alone. shared: others that it reads in a folder.

    unmarked: what the format means by unmarked text, in words.
    handles: the values of --unmarked that its reader applies itself.
    tasks: those that it can hold.
    divided: a folder's files are parts of one corpus, and not passes over the same texts.
    options: which of --column, --columns and --text it uses.
    read_by_extension: the reader when no --format was given, if it is stricter.
    """

    read: Reader
    own: tuple[str, ...]
    shared: tuple[str, ...]
    unmarked: str
    handles: tuple[str, ...] = ()
    read_in_folder: Reader | None = None
    tasks: tuple[str, ...] = tuple(TASKS)
    divided: bool = False
    options: tuple[str, ...] = ()
    read_by_extension: Reader | None = None


FORMATS = {
    "conll": Format(
        conll.read,
        (".conll", ".iob", ".iob2", ".bio"),
        (".txt", ".tsv", ".csv"),
        "O is outside, and _ is unknown",
        UNMARKED,
        tasks=("chunk", "ner", "tag"),
        options=("columns",),
    ),
    "conllu": Format(
        conllu.read,
        (".conllu",),
        (".conll", ".txt"),
        "unknown",
        ("unknown",),
        tasks=("tag", "segment"),
        options=("column",),
        read_by_extension=conllu.read_by_extension,
    ),
    "slashed": Format(slashed.read, (), (".pos", ".txt"), "unknown", ("unknown",), tasks=("tag",)),
    "segmented": Format(
        segmented.read, (), (".txt", ".seg", ".utf8"), "unknown", ("unknown",), tasks=("segment",)
    ),
    "kytea": Format(kytea.read, (), (".txt", ".part"), "unknown", ("unknown",), tasks=("segment",)),
    "jsonl": Format(jsonl.read, (".jsonl",), (".json",), "unknown", ("unknown", "submitted")),
    "spacy": Format(docbin.read, (".spacy",), (), "outside in ordinary gold, unknown among marks"),
    "text": Format(text.read, (), (".txt",), "unknown", ("unknown", "submitted"), text.read_whole),
    "up": Format(up.read, (), (".conllu",), "no predicate or argument", UNMARKED, tasks=("srl",)),
    "props": Format(
        props.read,
        (".props", ".gold_skel"),
        (".gold_conll", ".v4_gold_conll", ".v4_gold_skel", ".conll", ".conll05"),
        "no predicate or argument",
        UNMARKED,
        props.read_in_folder,
        tasks=("srl",),
        divided=True,
        options=("text",),
    ),
    "propbank": Format(
        propbank.read,
        (),
        (".txt", ".prop"),
        "no predicate or argument",
        UNMARKED,
        tasks=("srl",),
        options=("text",),
    ),
    "timeml": Format(
        timeml.read,
        (".tml",),
        (".xml",),
        "no event; unlinked pairs are unknown",
        UNMARKED,
        tasks=("temporal",),
    ),
    "matres": Format(
        matres.read,
        (),
        (".txt", ".tsv", ".csv"),
        "no event; unlisted pairs are unknown",
        UNMARKED,
        tasks=("temporal",),
        options=("text",),
    ),
}


def convert(
    inputs: Sequence[Path],
    format_name: str | None,
    reading: Reading,
    merge: bool = True,
    output: Path | None = None,
) -> list[Doc]:
    """Read files and folders. With `merge`, files about the same texts give one Doc a text.

    `output` is where the corpus will be written, which must not be among the files.
    """
    if reading.task:
        get_task(reading.task)
    if reading.unmarked not in (None, *UNMARKED):
        raise InputError(
            f"--unmarked is {quote(reading.unmarked)}. Choose from: {listing(UNMARKED)}."
        )
    files = _files(inputs, format_name, reading)
    _refuse_unused_options({name for _, name, _ in files}, reading)
    if output:
        refuse_overwriting((path for path, _, _ in files), output)
    docs: list[Doc] = []
    by_text: dict[str, list[int]] = defaultdict(list)
    # A text that one file repeats is several documents. Its k-th copies in two files are one.
    copies: Counter[str] = Counter()
    for path, name, in_folder in files:
        if not (in_folder and FORMATS[name].divided):
            copies.clear()
        for doc in _read(path, name, in_folder, bool(format_name), reading):
            key = doc.text.rstrip() if merge else ""
            if key and copies[key] < len(by_text[key]):
                earlier = by_text[key][copies[key]]
                docs[earlier] = merged(docs[earlier], doc, reading.notes)
            else:
                by_text[key].append(len(docs))
                docs.append(doc)
            copies[key] += 1
    if not docs:
        problem = f"{listing(map(str, inputs))} holds no documents. Check the input."
        raise InputError("\n".join([problem, *reading.notes.lines()]))
    return docs


def _files(
    inputs: Sequence[Path], format_name: str | None, reading: Reading
) -> list[tuple[Path, str, bool]]:
    """Each file, its format, and whether it was found in a folder."""
    format_name = format_name and format_name.lower()
    if format_name and format_name not in FORMATS:
        raise InputError(f"Unknown format {quote(format_name)}. Choose from: {', '.join(FORMATS)}.")
    by_extension = {extension: name for name, format in FORMATS.items() for extension in format.own}
    if format_name:
        extensions = FORMATS[format_name].own + FORMATS[format_name].shared
        by_extension = dict.fromkeys(extensions, format_name)
    files = []
    for path in inputs:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        found = []
        for file in visible_files(path) if path.is_dir() else [path]:
            name = by_extension.get(file.suffix.lower(), None if path.is_dir() else format_name)
            if name:
                found.append((file, name, path.is_dir()))
            else:
                reading.notes.count("Files skipped for their extension", str(file))
        if not found and format_name:
            raise InputError(f"{path} holds no {listing(by_extension)} file. Name the files.")
        if not found:
            raise InputError(
                f"No extension tells the format of {path}. Add --format with one of: "
                f"{', '.join(FORMATS)}."
            )
        files += found
    return files


def _refuse_unused_options(names: set[str], reading: Reading) -> None:
    for option in ("column", "columns", "text"):
        users = [name for name, format in FORMATS.items() if option in format.options]
        if getattr(reading, option) and names.isdisjoint(users):
            raise InputError(
                f"--{option} has no effect on {listing(sorted(names))} input. Leave it out, or "
                f"give a --format that uses it: {listing(users)}."
            )


def _refuse_unmarked(tasks: Sequence[str], reading: Reading) -> None:
    """Every token has a tag, and every character a word, so nothing is outside."""
    has_no_outside = tasks and not any("complete" in kinds_of(task) for task in tasks)
    if has_no_outside and reading.unmarked not in (None, "unknown"):
        raise InputError(
            f"--unmarked {reading.unmarked} has no meaning for the task {' or '.join(tasks)}, "
            "where whatever is not marked is unknown. Leave it out."
        )


def _read(path: Path, name: str, in_folder: bool, named: bool, reading: Reading) -> list[Doc]:
    format = FORMATS[name]
    if reading.task and reading.task not in format.tasks:
        able = [other for other, each in FORMATS.items() if reading.task in each.tasks]
        raise InputError(
            f"{path} is read as {name}, which holds no {reading.task} annotation. Give --task "
            f"{' or '.join(format.tasks)}, or a --format that does: {listing(able)}."
        )
    _refuse_unmarked([reading.task] if reading.task else format.tasks, reading)
    read = format.read if named else format.read_by_extension or format.read
    read = (in_folder and format.read_in_folder) or read
    docs = list(progress(read(path, reading), f"Documents read from {path.name}"))
    held = [reading.task] if reading.task else []
    if reading.unmarked and not held:
        held = [task.name for task in tasks_held(docs)]
    _refuse_unmarked(held, reading)
    applied = f"{reading.unmarked} (--unmarked)" if reading.unmarked else format.unmarked
    if name == "conll" and reading.task == "tag":
        applied = "unknown"
    elif reading.unmarked and name == "conll":
        applied += "; that is about O, and _ is always unknown"
    reading.notes.say(f"Unmarked text in {name} input: {applied}.")
    if reading.unmarked and reading.unmarked not in format.handles:
        if len(held) != 1:
            raise InputError(
                f"--unmarked applies to one task, and {path} holds {listing(held) or 'none'}. "
                "Name it with --task."
            )
        for doc in docs:
            apply_unmarked(doc, get_task(held[0]), reading.unmarked)
    return docs
