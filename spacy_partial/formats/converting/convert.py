"""Reading files of any format into one checked corpus."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TypeVar

from spacy.tokens import Doc

from ...annotation.kinds import COMPLETE, OUTER
from ...errors import InputError, listing, quote
from ...overwriting import refuse_overwriting
from ...progress import progress
from ...registry import TASKS, span_tasks
from ...tasks import get_task, tasks_held
from .. import exports
from ..base import Reading
from ..contradictions import remove_contradictions
from ..corpus import CORPUS, check_corpus_name, write_corpora
from ..entity_cells import like_entities
from ..exports.passes import Entry
from ..summary import check_and_describe
from ..unmarked import UNMARKED, apply_unmarked
from . import flat_spans
from .merging import merged
from .naming import name_makers, name_of_each
from .own_labels import Input, compare_labels
from .registry import FORMATS, OPTIONS, File, find_files

_OF_TAGS = ("conll", "huggingface")
Item = TypeVar("Item", Doc, Entry)


def convert_corpus(
    inputs: Sequence[Path], format_name: str | None, reading: Reading, merge: bool, output: Path
) -> list[str]:
    """Read, check and write. Returns what to say."""
    check_corpus_name(output)
    docs = convert(inputs, format_name, reading, merge, output)
    dropped = remove_contradictions(docs) if reading.drop_contradictions else []
    try:
        summary = dropped + check_and_describe(docs)
    except InputError as error:  # what was noticed while reading may explain a contradiction
        raise InputError("\n".join([str(error), *reading.notes.lines()])) from None
    _refuse_unread_entities(docs, reading)
    notes = write_corpora({output: docs})
    return [*reading.notes.lines(), *reading.notes.hint(), *summary, *notes, f"Wrote {output}"]


def _refuse_unread_entities(docs: Sequence[Doc], reading: Reading) -> None:
    """Spans were asked for and none was read, though something in the input looks like them."""
    if not reading.task or not (task := get_task(reading.task)).finds_spans:
        return
    if any(not mark.traits.exhaustive for doc in docs for mark in task.marks(doc)):
        return
    flat_spans.refuse_nested(docs, reading)
    if suspects := like_entities(docs[:1000], reading.notes):
        problem = (
            f"--task {task.name} finds no span, but {listing(suspects)} may hold some. For a "
            "table, name such columns with --columns; for JSON, give the --format that fits, such "
            "as pairs, huggingface or strings. For the texts alone, leave out --task."
        )
        raise InputError("\n".join([problem, *reading.notes.lines()]))


def convert(
    inputs: Sequence[Path],
    format_name: str | None,
    reading: Reading,
    merge: bool = True,
    output: Path | None = None,
    otherwise: Mapping[str, str] | None = None,
) -> list[Doc]:
    """Read files and folders. With `merge`, files about the same texts give one Doc a text.

    `output` is where the corpus will be written, which must not be among the files.
    `otherwise` has formats for extensions that tell none.
    """
    flat_spans.check_options(reading)
    for option, choices in {"unmarked": (*UNMARKED, OUTER.name), **exports.CHOICES}.items():
        if (value := getattr(reading, option)) not in (None, *choices):
            raise InputError(f"--{option} is {quote(value)}. Choose from: {listing(choices)}.")
    names = name_of_each(reading.by, len(inputs), reading.source)
    files = find_files(inputs, format_name, reading, otherwise or {})
    _refuse_unused_options({file.format for file in files}, reading)
    _refuse_no_relations({file.format for file in files}, reading)
    reading.files = [file.path for file in files]
    if output:
        read = [*(file.path for file in files), *filter(None, [reading.text])]
        refuse_overwriting(read, output, CORPUS)
    held = [Input(path) for path in inputs]
    for file in files:
        source, (docs, entries) = held[file.input], _read(file, bool(format_name), reading)
        if not (source.docs and file.in_folder and FORMATS[file.format].divided):
            source.docs.append([])
        source.docs[-1] += docs
        source.entries.append(entries)
    compare_labels(held, reading)
    name_makers(held, names, reading)

    def joined(entry: Entry, other: Entry) -> Entry:
        what = "Documents merged into an earlier one with their text"
        reading.notes.count(what, other.passes[0].where)
        return entry.join(other)

    # Exports are joined before they become Docs, since each file may be one annotator's.
    entries = united((file for source in held for file in source.entries), merge, joined)
    if entries:
        first = next(source for source in held if any(source.entries))
        first.docs.insert(0, [exports.document(e, reading) for e in progress(entries, "Texts")])
    docs = united(
        (file for source in held for file in source.docs),
        merge,
        lambda doc, other: merged(doc, other, reading.notes, reading.task),
    )
    if reading.outer:
        flat_spans.open_inner_levels(docs, reading)
    exports.name_fuller_tasks(reading)
    if not docs and not reading.put_off:
        problem = f"{listing(map(str, inputs))} holds no documents. Check the input."
        raise InputError("\n".join([problem, *reading.notes.lines()]))
    return docs


def united(
    files: Iterable[list[Item]], merge: bool, join: Callable[[Item, Item], Item]
) -> list[Item]:
    """A text that one file repeats is several documents. Its k-th copies in two files are one."""
    items: list[Item] = []
    by_text: dict[str, list[int]] = defaultdict(list)
    for file in files:
        copies: Counter[str] = Counter()
        for item in file:
            key = item.text.rstrip() if merge else ""
            if key and copies[key] < len(by_text[key]):
                earlier = by_text[key][copies[key]]
                items[earlier] = join(items[earlier], item)
            else:
                by_text[key].append(len(items))
                items.append(item)
            copies[key] += 1
    return items


def _refuse_unused_options(names: set[str], reading: Reading) -> None:
    for option in OPTIONS:
        users = [name for name, format in FORMATS.items() if option in format.options]
        if getattr(reading, option) not in (None, "") and names.isdisjoint(users):
            raise InputError(
                f"--{option.replace('_', '-')} has no effect on {listing(sorted(names))} input. "
                f"Leave it out, or give a --format that uses it: {listing(users)}."
            )


def _refuse_no_relations(names: set[str], reading: Reading) -> None:
    able = [name for name, format in FORMATS.items() if reading.relation_task in format.tasks]
    if reading.relation_task and names and names.isdisjoint(able):
        raise InputError(
            f"{listing(sorted(names))} input holds no relations. Leave {reading.relation_task} "
            f"out of --task, or give a --format that does: {listing(able)}."
        )


def _refuse_unmarked(tasks: Sequence[str], reading: Reading) -> None:
    """Every token has a tag, and every character a word, so nothing is outside."""
    has_no_outside = tasks and not any(COMPLETE.name in TASKS[task].kinds for task in tasks)
    if has_no_outside and reading.unmarked not in (None, "unknown"):
        raise InputError(
            f"--unmarked {reading.unmarked} has no meaning for the task {' or '.join(tasks)}, "
            "where whatever is not marked is unknown. Leave it out."
        )


def _read(file: File, named: bool, reading: Reading) -> tuple[list[Doc], list[Entry]]:
    path, name, in_folder, _ = file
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
    try:
        items = list(progress(read(path, reading), f"Documents read from {path.name}"))
    except UnicodeEncodeError as error:  # from an escape within a cell or a reply
        raise InputError(
            f"{path}: {quote(error.object)} holds half of a surrogate pair. Correct it."
        ) from None
    docs = [item for item in items if isinstance(item, Doc)]
    entries = exports.checked((item for item in items if isinstance(item, Entry)), reading)
    if entries and reading.span_task not in span_tasks():
        raise InputError(f"{path} holds plain spans. Give --task {' or '.join(span_tasks())}.")
    flat_spans.entities_as_spans(docs, str(path), reading)
    held = reading.tasks
    if entries and reading.span_task not in held:
        tasks = ",".join([reading.span_task, *held])
        reading.notes.say(f"Spans in {name} input are read as entities: --task {tasks}.")
    if reading.unmarked and not held and not entries:
        held = [task.name for task in tasks_held(docs)]
    _refuse_unmarked(held, reading)
    level = ", on the outer level only" * reading.outer
    applied = f"{reading.unmarked}{level} (--unmarked)" if reading.unmarked else format.unmarked
    if reading.task and COMPLETE.name not in TASKS[reading.task].kinds and name in _OF_TAGS:
        applied = "unknown"
    elif (
        entries
        and not reading.unmarked
        and not any(p.exhaustive for e in entries for p in e.passes)
    ):
        applied += ". If every span of a finished text is marked, add --unmarked submitted"
    elif reading.unmarked and name in _OF_TAGS:
        applied += "; that is about O, and _ is always unknown"
    reading.notes.say(f"Unmarked text in {name} input: {applied}.")
    if reading.unmarked and reading.unmarked not in format.handles:
        if len(held) != 1 and not reading.tasks:
            raise InputError(
                f"--unmarked applies to one task, and {path} holds {listing(held) or 'none'}. "
                "Name it with --task."
            )
        for doc, task in product(docs, held):
            apply_unmarked(doc, get_task(task), reading.unmarked)
    return docs, entries
