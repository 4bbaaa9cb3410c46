"""Hugging Face's token classification data: a list of tokens, and a list of their tags."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ...annotation.origin import META
from ...errors import InputError, listing, quote
from ...files import read_text
from ...registry import DEFAULT_TASK, get_task
from .. import parquet
from ..base import Reading, at
from ..json_records import expect, first_of, plain_meta, values
from ..sheets import WORKBOOKS, header_row, read_rows
from ..tags.columns import Row, Sentence
from ..tags.conll import is_tag, span_docs
from ..tags.headers import heading
from ..tags.tagging import Tagged, tagged_docs
from .pairs import literal

TOKEN_KEYS = ("tokens", "words", "str_words", "token", "sentence", "text")
_ANY_TAGS = ("tags", "labels", "label", "tag")
SPAN_TAGS = (
    *("ner_tags", "ner_labels", "ner", "bio_tags", "iob_tags", "bio", "iob", "word_labels"),
    *("entities", *_ANY_TAGS),
)
_WORD_TAGS = ("pos_tags", "upos", "pos", "xpos", *_ANY_TAGS)
SHEETS = (".csv", ".tsv", *WORKBOOKS)
_ITEM = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|-?\d++|None|null""")
_LIST = re.compile(rf"\[(?:[\s,]|{_ITEM.pattern})*+\]")
_IGNORED = -100  # the index that PyTorch's losses skip

Names = Mapping[int, str]


def read(path: Path, reading: Reading) -> Iterator[Doc]:
    task = reading.task or DEFAULT_TASK
    if not reading.task:
        reading.notes.say(f"Tags in huggingface input are read as entities: --task {task}.")
    given = reading.label_names and reading.load_once(_label_names, reading.label_names)
    rows, features = _rows(path, reading)
    sentences, metas = [], []
    for number, (where, item) in enumerate(rows, start=1):
        # An array or a Parquet file has no lines, so its records are counted.
        line = int(where.rpartition(":")[2]) if where.startswith(f"{path}:") else number
        with at(where):
            record = expect(as_record(item), dict, "each record")
            words, key = _columns(record, task, where, reading)
            names = given or features.get(key) or {}
            tags = [_tag(tag, names, key, task, reading) for tag in record[key]]
        kept = [Row(line, word, "", tag) for word, tag in zip(words, tags) if word]
        reading.notes.count("Empty tokens left out", where, len(words) - len(kept))
        reading.notes.count("Records with no token left out", where, not kept)
        if kept:
            sentences.append(Sentence(0, kept))
            metas.append(plain_meta(path, record))
    if not sentences:
        return
    if len(sentences) > 2 and all(len(sentence.rows) == 1 for sentence in sentences):
        raise InputError(
            f"{path} has one token in each record. Give a record the lists of a whole sentence, or "
            "save the rows as CSV with a column of sentence numbers, and use --format conll."
        )
    if get_task(task).finds_spans:
        docs = span_docs(sentences, path, reading, task)
    else:
        tagged = [[Tagged(row.line, row.word, row.label) for row in s.rows] for s in sentences]
        docs = tagged_docs(tagged, path, reading)
    for doc, meta in zip(docs, metas):
        doc.user_data[META] |= meta
        yield doc


def _rows(path: Path, reading: Reading) -> tuple[Iterator[tuple[str, Any]], dict[str, Names]]:
    """The records, and the names of each column's numbers if the file has them."""
    if path.suffix.lower() in SHEETS:
        return _sheet_records(path, reading), {}
    described = parquet.description(path, b"huggingface") if parquet.is_parquet(path) else ""
    return values(path, reading.encoding), _features(_json(described))


def as_record(item: Any) -> Any:
    """The usual lists, from [word, tag] pairs, from tokens and tags as a pair, or from strings."""
    if isinstance(item, dict):
        has_tokens = any(isinstance(item.get(key), list) for key in TOKEN_KEYS)
        keys = () if has_tokens else (first_of(item, TOKEN_KEYS), first_of(item, SPAN_TAGS))
        return item | {
            key: _items(item[key], key) for key in keys if isinstance(item.get(key), str)
        }
    if not (isinstance(item, list) and item and all(isinstance(x, list) and x for x in item)):
        return item
    if len(item) == 2 and all(isinstance(tag, str) and is_tag(tag) for tag in item[1]):
        return {"tokens": item[0], "tags": item[1]}
    return {"tokens": [row[0] for row in item], "tags": [row[-1] for row in item]}


def _sheet_records(path: Path, reading: Reading) -> Iterator[tuple[str, dict]]:
    """A cell has a list as Python or NumPy prints it, or with spaces between its items."""
    rows = read_rows(path, reading.encoding, reading.notes, TOKEN_KEYS, quotes=reading.quotes)
    if (k := header_row(rows, TOKEN_KEYS)) is None:
        raise InputError(f"{path} has no column called tokens. Put a header above the columns.")
    names = list(map(heading, rows[k].cells))
    wanted = {*TOKEN_KEYS, *SPAN_TAGS, *_WORD_TAGS, reading.column}
    for line, cells in rows[k + 1 :]:
        with at(f"{path}:{line}"):
            if len(cells) > len(names):
                raise InputError("This row has more cells than the header. Put each in quotes.")
            record = {
                n: _items(c, n) if n in wanted or n.endswith("_tags") else c
                for n, c in zip(names, cells)
            }
        yield f"{path}:{line}", record


def _items(cell: str, key: str) -> list[Any]:
    if not _LIST.fullmatch(cell):
        has_commas = key not in TOKEN_KEYS and len(re.sub(r",\s+", ",", cell).split()) == 1
        return (cell.replace(",", " ") if has_commas else cell).split()
    return [None if item == "null" else literal(item) for item in _ITEM.findall(cell)]


def tokens_key(lists: dict[str, list[Any]]) -> str:
    """Some files also number their words, under such a name."""
    worded = (key for key in TOKEN_KEYS if str in map(type, lists.get(key, ())[:1]))
    return next(worded, first_of(lists, TOKEN_KEYS))


def _columns(record: dict, task: str, where: str, reading: Reading) -> tuple[list[str], str]:
    """The tokens, and the key of their tags."""
    lists = {key: value for key, value in record.items() if isinstance(value, list)}
    if not (tokens := tokens_key(lists)):
        raise InputError(
            f"There is no list of tokens among the keys {quote(list(record))}. Put it under "
            "tokens, or check the --format."
        )
    words = [expect(word, str, "a token") for word in lists.pop(tokens)]
    usual = SPAN_TAGS if get_task(task).finds_spans else _WORD_TAGS
    key = reading.column or first_of(lists, (f"{task}_tags", *usual))
    if key not in lists:
        raise InputError(
            f"There is no list of tags under {quote(key or usual[0])}. Give --column the key that "
            f"has them; here the lists are {listing(map(quote, lists)) or 'the tokens alone'}."
        )
    if len(lists[key]) != len(words):
        raise InputError(
            f"{key} has {len(lists[key]):,} entries for {len(words):,} tokens. Give one tag for "
            "each token, with null for an unknown one."
        )
    if others := [quote(other) for other in lists if other != key]:
        what = f"Records whose {quote(key)} is read, and not {listing(others)} (see --column)"
        reading.notes.count(what, where)
    return words, key


def _tag(tag: Any, names: Names, key: str, task: str, reading: Reading) -> str:
    if tag is None or tag == _IGNORED:
        return "_"
    if isinstance(tag, str) and not (tag.isdecimal() and (names or get_task(task).finds_spans)):
        return tag.strip()
    number = expect(tag, int, "a tag that is no string")
    if not names:
        raise InputError(
            f"{key} holds numbers, such as {number}, and nothing says what they stand for. Add "
            "--label-names with a file that names them, one a line from 0."
        )
    if number not in names:
        raise InputError(
            f"{key} holds the number {number}, which {reading.label_names or 'the file'} does not "
            f"name: it has {len(names):,} names. Give --label-names the dataset's whole list."
        )
    return names[number]


def _label_names(path: Path, reading: Reading) -> Names:
    """A name a line, or JSON: a list, a mapping either way, or a model's config."""
    if not path.is_file():
        raise InputError(f"--label-names {path} is no file. Name one with a tag on each line.")
    text = read_text(path, reading.encoding).strip()
    found = _json(text) if text.startswith(("[", "{")) else list(map(str.strip, text.split("\n")))
    if isinstance(found, dict):
        found = found.get(first_of(found, ("id2label", "label2id", "names")), found)
    pairs = list(found.items() if isinstance(found, dict) else enumerate(found or ()))
    pairs = [(b, a) if type(b) is int else (a, b) for a, b in pairs]
    if not pairs or not all(
        str(number).isdecimal() and isinstance(name, str) and name and not {*"\t,"} & {*name}
        for number, name in pairs
    ):
        raise InputError(
            f"--label-names {path} is no list of tags. Write one a line in the order of their "
            'numbers, with no empty line, or as JSON: ["O", "B-PER"] or {"O": 0, "B-PER": 1}.'
        )
    return {int(number): name for number, name in pairs}


def _features(info: Any) -> dict[str, Names]:
    """The `ClassLabel` columns that the datasets library describes in a Parquet file."""
    for key in ("info", "features"):
        info = info.get(key) if isinstance(info, dict) else None
    found: dict[str, Names] = {}
    for key, feature in info.items() if isinstance(info, dict) else ():
        if isinstance(feature, dict | list) and feature:
            inner = feature[0] if isinstance(feature, list) else feature.get("feature")
            if isinstance(inner, dict) and isinstance(inner.get("names"), list):
                found[key] = dict(enumerate(map(str, inner["names"])))
    return found


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
