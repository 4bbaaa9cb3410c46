"""A corpus in another tool's format."""

import json
from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ...annotation import Mark
from ...annotation.kinds import RELATION, TAG
from ...annotation.makers import named_makers
from ...annotation.origin import META, describe_document
from ...errors import InputError, counted, listing, quote
from ...files import replacing_folder, write_bytes
from ...overwriting import FileKind, head, refuse_overwriting
from ...progress import progress
from ...registry import DEFAULT_TASK, TASKS, get_task
from ...tasks import Task, no_annotation, tasks_held
from ..base import Notes, Reading, corpus_pipeline
from ..corpus import corpus_files, read_corpus
from ..exports import DISCONTINUOUS
from ..json_records import values
from ..recognising import JSON_FILES, format_of
from . import brat, records, tagged
from .plain import Plain, add_relations, is_likely, plain_spans

UNKNOWN = ("outside", "skip")


class Target(NamedTuple):
    """write: gives text, JSON records or, where there are no `suffixes`, a folder's files.

    unknown: how it says that a text is not finished, if it can.
    takes_raw: a text with no mark at all is one to annotate there.
    tags: it has a tag for each token, so it also holds tasks that find no spans.
    """

    write: Callable[[Sequence[Plain], Task], Any]
    suffixes: tuple[str, ...] = JSON_FILES
    unknown: str = ""
    relations: bool = False
    takes_raw: bool = False
    tags: bool = False


TARGETS = {
    "conll": Target(
        tagged.conll, (".conll", ".iob", ".iob2", ".bio", ".tsv", ".txt"), "as _", tags=True
    ),
    "huggingface": Target(tagged.huggingface, (*JSON_FILES, ".parquet"), "as null", tags=True),
    "pairs": Target(records.pairs),
    "gliner": Target(records.gliner, relations=True),
    "label-studio": Target(
        records.label_studio, (".json",), "as tasks to finish, with predictions", relations=True
    ),
    "doccano": Target(records.doccano, relations=True, takes_raw=True),
    "prodigy": Target(records.prodigy, JSON_FILES, "as binary or open tasks", relations=True),
    "brat": Target(brat.files, (), relations=True, takes_raw=True),
}


def export_corpus(
    corpus: Path,
    output: Path,
    format_name: str,
    task_names: str | None = None,
    unknown: str | None = None,
    by: str | None = None,
    lang: str = "en",
) -> list[str]:
    """Read, write, and return what to say."""
    if format_name not in TARGETS:
        raise InputError(f"Unknown format {quote(format_name)}. Choose from: {listing(TARGETS)}.")
    if unknown not in (None, *UNKNOWN):
        raise InputError(f"--unknown is {quote(unknown)}. Choose from: {listing(UNKNOWN)}.")
    target, reading = TARGETS[format_name], Reading(corpus_pipeline(lang), task_names)
    _check_output(output, corpus, format_name)
    docs, notes = read_corpus(corpus, reading.nlp), reading.notes
    task, joining = _tasks(docs, reading, corpus, format_name)
    if unknown == "outside" and not task.finds_spans:
        raise InputError(
            f"Nothing is outside in the task {task.name}. Leave out --unknown outside."
        )
    plains = _plains(docs, task, joining, by, target, notes)
    plains = _settled(plains, unknown, format_name)
    written = target.write(plains, task)
    _save(written, output, target)
    for plain in plains:
        denies_the_rest = plain.has_all_spans
        for mark in plain.rest:
            needed = mark.traits.claims or not denies_the_rest
            unlikely = "left out, since their probability is under a half"
            why = f"that {format_name} cannot hold" if is_likely(mark) else unlikely
            plain.count(f"Marks of the kind {mark.kind} {why}", needed)
    counts = [counted(len(plains), "document")]
    if task.finds_spans and not target.tags:
        counts.append(counted(sum(len(plain.spans) for plain in plains), "span"))
    if joining and target.relations:
        counts.append(counted(sum(len(plain.relations or ()) for plain in plains), "relation"))
    return [*notes.lines(), f"Wrote {output}: {listing(counts)}."]


def _check_output(output: Path, corpus: Path, format_name: str) -> None:
    if suffixes := TARGETS[format_name].suffixes:
        if output.suffix.lower() not in suffixes:
            raise InputError(
                f"{output} does not name a {format_name} file. End it in one of: "
                f"{listing(suffixes)}."
            )
    elif output.exists() and (output.is_file() or any(output.iterdir())):
        raise InputError(
            f"{output} exists, and may hold someone's annotation. {format_name} is written to a "
            "new or empty folder. Give another --output."
        )
    kind = FileKind(f"a {format_name} file", lambda path: _is_in_format(path, format_name))
    refuse_overwriting([corpus, *corpus_files(corpus)], output, kind)


def _is_in_format(path: Path, format_name: str) -> bool:
    """Also for what we write of texts with no spans, or of tags, which `format_of` cannot tell."""
    if path.suffix.lower() == ".parquet":
        return head(path).startswith(b"PAR1") and b"_tags" in path.read_bytes()
    if found := format_of(path, "utf-8"):
        return found == format_name
    if path.suffix.lower() in JSON_FILES:
        _, record = next(iter(values(path, "utf-8")))
        return "meta" in record and record.keys().isdisjoint(["version", "start", *TASKS])
    lines = head(path).splitlines()
    return b"" in lines and all(b"\t" in line for line in lines[:-1] if line)


def _tasks(
    docs: Sequence[Doc], reading: Reading, corpus: Path, format_name: str
) -> tuple[Task, Task | None]:
    """The task whose spans or tags are written, and that of the relations between them."""
    held = list(map(get_task, reading.tasks)) or tasks_held(docs)
    joining = next((task for task in held if task.joins_spans), None)
    if joining and len(held) == 1:
        held = [task for task in tasks_held(docs) if task.finds_spans]
    mains = [task for task in held if not task.joins_spans] or [get_task(DEFAULT_TASK)]
    if len(mains) > 1:
        suffix = f",{joining.name}" if joining else ""
        names = " or ".join(task.name + suffix for task in mains)
        raise InputError(f"{corpus} holds several tasks. Choose one with --task {names}.")
    [task] = mains
    has_tags = TAG.name in task.kinds and TARGETS[format_name].tags
    if not (task.finds_spans or has_tags):
        raise InputError(
            f"{format_name} cannot hold {task.name} annotation. `spacy partial convert` writes any "
            "task as JSON Lines."
        )
    for each in map(get_task, reading.tasks):
        if tasks_held(docs) and not any(map(each.marks, docs)):
            raise no_annotation(corpus, each.name)
    if others := [each.name for each in tasks_held(docs) if each not in (task, joining)]:
        reading.notes.say(f"The marks of {listing(others)} are left out (see --task).")
    return task, joining


def _marks(docs: Sequence[Doc], task: Task, by: str | None) -> list[list[Mark]]:
    """Other tools would take several makers' marks for one person's."""
    marks = [task.marks(doc) for doc in docs]
    names = named_makers(marks)
    if by and by not in names and not task.joins_spans:
        raise InputError(
            f"No marks are by {quote(by)}. The makers are: {listing(names) or 'none'}."
        )
    for doc, given in zip(docs, () if by else marks):
        if len(here := named_makers([given])) > 1:
            raise InputError(
                f"{describe_document(doc)} has marks by {listing(here)}, who may disagree. Choose "
                "one with --by, or first make one corpus of them with `spacy partial combine`."
            )
    return [[mark for mark in given if mark.by == by] for given in marks] if by else marks


def _plains(
    docs: Sequence[Doc],
    task: Task,
    joining: Task | None,
    by: str | None,
    target: Target,
    notes: Notes,
) -> list[Plain]:
    spans = _marks(docs, task, by)
    relations = _marks(docs, joining, by) if joining else [[] for _ in docs]
    labels = task.stages[-1].labels(mark for given in spans for mark in given)
    plains = []
    for doc, marks, links in progress(list(zip(docs, spans, relations)), "Documents"):
        plain = plain_spans(doc, task, marks, labels, notes)
        if joining and target.relations:
            add_relations(plain, links)
        else:
            what = (
                "Relations left out, which gliner, label-studio, doccano, prodigy and brat can hold"
            )
            plain.count(what, sum(mark.kind == RELATION.name for mark in links))
        if target.write is brat.files:
            brat.cover_discontinuous(plain)
        elif DISCONTINUOUS in doc.user_data.get(META, {}):
            plain.count("Documents with discontinuous spans, which only brat can hold")
        if plain.text.strip():
            plains.append(plain)
        else:
            plain.count("Empty documents left out")
    return plains


def _settled(plains: list[Plain], unknown: str | None, name: str) -> list[Plain]:
    """The documents to write, once --unknown has said what becomes of the unfinished ones."""
    target = TARGETS[name]
    finished = [p.is_finished or (target.tags and _has_all_tags(p)) for p in plains]
    unfinished = [plain for plain, done in zip(plains, finished) if not done]
    marked = [p for p in unfinished if not target.takes_raw or p.spans or p.rest or 1 in p.known]
    if marked and not (unknown or target.unknown):
        able = [other for other, each in TARGETS.items() if each.unknown]
        what = "pairs of entities" if marked[0].has_all_spans else "words"
        raise InputError(
            f"{len(marked):,} of {counted(len(plains), 'document')} leave something unknown, and "
            f"{name} would show it as if it had no label. The first is "
            f"{describe_document(marked[0].doc)}, with unknown {what}. Add --unknown outside to "
            "write them so, or --unknown skip to leave them out. These formats can say unknown: "
            f"{listing(able)}."
        )
    fates = {
        "outside": "written as if it had no label (--unknown outside)",
        "skip": "left out (--unknown skip)",
        None: f"written {target.unknown or 'as texts to annotate'}",
    }
    for plain in unfinished:
        plain.count(f"Documents with something unknown, {fates[unknown]}")
        if unknown == "outside":
            plain.finish()
    kept = list(compress(plains, finished)) if unknown == "skip" else plains
    if not kept:
        raise InputError(
            f"No document is left to write: {len(unfinished):,} leave something unknown, and any "
            "others are empty. Check the corpus, and --unknown."
        )
    return kept


def _has_all_tags(plain: Plain) -> bool:
    tagged = {mark[1:3] for mark in plain.rest if mark.kind == TAG.name and not mark.labels[1:]}
    return all(token in tagged or 0 not in plain.known[slice(*token)] for token in plain.tokens)


def _save(written: Any, output: Path, target: Target) -> None:
    suffix = output.suffix.lower()
    if not target.suffixes:
        with replacing_folder(output) as folder:
            folder.mkdir()
            for name, text in written.items():
                (folder / name).write_bytes(text.encode())
    elif isinstance(written, str):
        write_bytes(output, written.encode())
    elif suffix == ".parquet":
        write_bytes(output, tagged.parquet(written))
    else:
        lines = [json.dumps(record, ensure_ascii=False) for record in written]
        text = "[\n" + ",\n".join(lines) + "\n]" if suffix == ".json" else "\n".join(lines)
        write_bytes(output, f"{text}\n".encode())
