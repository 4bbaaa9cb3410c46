"""Telling a file's format from its content, where only one fits."""

import re
import zipfile
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..tasks import TASKS, get_task
from .datasets import dygie, gliner, huggingface, pairs, pubtator, spert
from .entity_cells import HEADING
from .exports import label_studio_table, lighttag, webanno
from .json_records import (
    ANSWER_KEYS,
    DOCCANO_KEYS,
    QUESTION,
    TEXT_KEYS,
    first_of,
    is_pair,
    lists_strings,
    opens_with_text,
    values,
)
from .raw import TEXT_HEADINGS
from .sheets import HEADER_WITHIN, WORKBOOKS, first_lines
from .tags.columns import token_labels
from .tags.conll import has_span_tags, is_tag
from .tags.headers import heading, is_label_heading
from .tags.schemes import OUTSIDE, mostly_outside

JSON_FILES = (".jsonl", ".json", ".jsonlines", ".ndjson")
RECORD_FILES = (*JSON_FILES, ".parquet")
TABLES = (".txt", ".tsv", ".csv")
_SAMPLE = 1_000  # records in which a format is looked for
_HEAD = 100_000  # bytes, likewise
_XML_ROOTS = {"collection": "bioc", "xmi": "xmi", "timeml": "timeml"}
_SEVERAL_TAGS = re.compile(r"""\b(O|[BI]-[\w-]+)(['",]* ['"]*|,)(O\b|[BI]-\w)""")
_OWN_LISTS = {"tokens", "sentences", "tags", "pos", "lemmas", "morphs", "deps", "heads", "ents"}


def format_of(
    path: Path, encoding: str, task: str | None = None, any_name: bool = False
) -> str | None:
    """None for our own JSON Lines, and for what may be anything.

    With `any_name`, rows of tokens are recognised under any extension, as in eng.train.
    """
    suffix = path.suffix.lower()
    if suffix in RECORD_FILES or path.name.isdecimal():  # as Label Studio names a storage's files
        return "pairs" if pairs.opens_with_tuple(path) else _json_format(path, encoding, task)
    if suffix in label_studio_table.SUFFIXES and label_studio_table.looks_like(path, encoding):
        return "label-studio"
    if suffix == ".zip":
        return "xmi" if _holds_xmi(path) else None
    if suffix in WORKBOOKS:
        return _table_format(path, first_lines(path))
    with path.open("rb") as file:
        try:
            head = file.read(_HEAD).decode(encoding, "replace").removeprefix("\ufeff")
        except (LookupError, UnicodeError):  # the reader will say what is wrong
            return None
    if suffix == ".tsv" and webanno.SIGNATURE in head[:100]:
        return "webanno"
    if suffix == ".xml":
        root = re.search(r"<(?:\w+:)?(\w+)", head)
        return _XML_ROOTS.get(root[1].lower()) if root else None
    if suffix in ("", ".txt") and pubtator.TEXT_LINE.match(head.lstrip()):
        return "pubtator"
    if suffix in (".py", ".txt") and pairs.PYTHON.search(head):
        return "pairs"
    lines = head.splitlines()[:_SAMPLE]
    is_table = suffix in TABLES or any_name
    return _table_format(path, lines[:-1] if lines[100:] else lines) if is_table else None


def _holds_xmi(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.lower().endswith(".xmi") for name in archive.namelist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False


def _table_format(path: Path, lines: list[str]) -> str | None:
    """A token a row, a list of tokens a row, or a text a row."""
    labels = token_labels(lines, is_tag)
    if has_span_tags(labels) or any(label.lower() in OUTSIDE for label in labels):
        return "conll"
    if path.suffix.lower() not in huggingface.SHEETS:
        return None
    first = lines[:HEADER_WITHIN]
    headers = [set(map(heading, re.split("[\t,;|]", line))) for line in first]
    for names in (names for names in headers if any(map(is_label_heading, names))):
        has_tags = any(map(_SEVERAL_TAGS.search, first)) and names & {*huggingface.TOKEN_KEYS}
        if has_tags or ("tokens" in names and any("[" in line for line in first)):
            return "huggingface"
    with_entities = (names for names in headers if any(map(HEADING.fullmatch, names)))
    has_texts = any("text" in names for names in headers) or any(
        names.intersection(TEXT_HEADINGS) for names in with_entities
    )
    return "table" if has_texts else None


def _json_format(path: Path, encoding: str, task: str | None) -> str | None:
    likely = None
    try:
        for _, record in islice(values(path, encoding), _SAMPLE):
            if is_pair(record):
                return "pairs"
            if not isinstance(record, dict):
                if _has_tags(record, task):
                    return "huggingface"
                continue
            if QUESTION in record:
                return "label-studio"
            if {"passages", "infons"} <= record.keys() or {"documents", "source"} <= record.keys():
                return "bioc"
            if name := _of_tokens(record, task):
                return name
            if _is_ours(record):
                return None
            if name := "huggingface" if _has_tags(record, task) else _of_text(record):
                return name
            if "text" not in record and isinstance(record.get(first_of(record, TEXT_KEYS)), str):
                likely = "pairs"
    except InputError:  # the reader will say what is wrong
        pass
    return likely


def _has_tags(item: Any, task: str | None) -> bool:
    """Whether this has a span's tag for each word, though its tokens are in no list of theirs."""
    try:
        record = huggingface.as_record(item)
    except InputError:
        return False
    if not isinstance(record, dict) or record == item:
        return False
    tokens, tags = (
        record.get(first_of(record, keys))
        for keys in (huggingface.TOKEN_KEYS, huggingface.SPAN_TAGS)
    )
    fit = isinstance(tokens, list) and isinstance(tags, list) and len(tokens) == len(tags) > 1
    return fit and has_span_tags(tags or ()) and (not task or get_task(task).finds_spans)


def _is_ours(record: dict[str, Any]) -> bool:
    # Beside tokens, an empty list under ner may be one of tags.
    return any(key in record and record.get("tokens") != [] for key in ("start", "version", *TASKS))


def _of_tokens(record: dict[str, Any], task: str | None) -> str | None:
    if gliner.TOKENS_KEY in record:
        return "gliner"
    if dygie.looks_like(record):
        return "dygie"
    if spert.looks_like(record):
        return "spert"
    lists = {key: value for key, value in record.items() if isinstance(value, list)}
    tokens = lists.pop(huggingface.tokens_key(lists), None)
    if not tokens or not isinstance(tokens[0], str) or "version" in record:
        return None
    if any(isinstance(mark, list | dict) for name in TASKS for mark in lists.get(name, ())):
        return None
    wants_spans = not task or get_task(task).finds_spans
    for key, tags in lists.items():
        if len(tags) == len(tokens) and not any(isinstance(tag, list | dict) for tag in tags):
            # In our own format, tags are parts of speech.
            are_spans = has_span_tags(tags) or (task and mostly_outside(tags))
            is_foreign = key == "tags" and (type(tags[0]) is int or (wants_spans and are_spans))
            if is_foreign or key not in _OWN_LISTS or "tokens" not in record:
                return "huggingface"
    return None


def _of_text(record: dict[str, Any]) -> str | None:
    task = record["task"] if isinstance(record.get("task"), dict) else record
    is_task = isinstance(task.get("data"), dict) and "text" not in task
    if "Comments" in record and "text" in record:
        return "doccano"
    if is_task or {"annotation_id", "annotator"} <= record.keys():
        return "label-studio"
    if record.get("answer") in ("accept", "reject", "ignore"):
        return None if record.keys().isdisjoint(["spans", "_input_hash"]) else "prodigy"
    has_text = isinstance(record.get(first_of(record, TEXT_KEYS)), str)
    if has_text and pairs.wrapper_of_entities(record) not in ("", *ANSWER_KEYS):
        return "pairs"
    answers = [record[key] for key in ANSWER_KEYS if key in record]
    if "text" in record and any(map(lists_strings, answers)):
        return "strings"
    for key in pairs.SPAN_KEYS:
        if isinstance(spans := record.get(key), list) and spans:
            keys = spans[0] if isinstance(spans[0], dict) else ()
            if "content" in record and any(k in keys for k in ("tag_name", *lighttag.MAKER_KEYS)):
                return "lighttag"
            if key in DOCCANO_KEYS and "labels" in keys:
                return "label-studio"
            opens_with_offset = isinstance(spans[0], list) and not opens_with_text(spans[0])
            as_doccano = opens_with_offset or "start_offset" in keys
            if key in DOCCANO_KEYS and as_doccano and ("text" in record or not has_text):
                return "doccano"
            if has_text and isinstance(spans[0], list | dict):
                return "pairs"
    return None
