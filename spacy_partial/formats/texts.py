"""Texts to process, read as they are needed: lines, files, rows, and the documents of a corpus."""

import io
import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

from spacy.vocab import Vocab

from ..annotation.origin import META, RAW_TOKENS
from ..errors import InputError, listing, quote
from ..files import files_in, lines_in, read_text
from ..registry import TASKS
from ..spacy_internals import docbin_parts
from .base import MAX_CHARACTERS, Reading, at, check_length, check_size
from .json_records import values
from .native import docbin
from .native.json_tokens import TOKEN_KEYS
from .raw import table_of
from .recognising import JSON_FILES
from .sheets import WORKBOOKS

STANDARD_INPUT = Path("-")
_TOKENS_A_PART = 20_000
_RECORD = re.compile(r'\s*\{\s*"[^"]*"\s*:.*\}\s*')
_NOT_COLUMNS = {"version", META, *TOKEN_KEYS}
_UNUSED = "Documents whose marks are not used (`spacy partial fill` obeys them)"


class Text(NamedTuple):
    """line: from 1; in a DocBin or a JSON list, a number. columns: what else its row or record has.

    column: the name of the text's own column, in a table.
    """

    text: str
    file: str
    line: int
    columns: dict[str, Any]
    column: str = ""


Reader = Callable[[Path, Reading], Iterator[Text]]


class Source(NamedTuple):
    path: Path
    read: Reader


def find_sources(inputs: Sequence[Path], reading: Reading) -> list[Source]:
    """A text file holds a document a line, but in a folder it is one document, as for `convert`."""
    sources = []
    for path in inputs:
        if path != STANDARD_INPUT and not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        if path != STANDARD_INPUT and path.is_dir():
            sources += _in_folder(path, reading)
        elif path == STANDARD_INPUT or not path.is_file():
            sources.append(Source(path, _piped))
        elif path.suffix.lower() in _READERS or not path.suffix:
            sources.append(Source(path, _READERS.get(path.suffix.lower(), _lines)))
        else:
            raise InputError(
                f"{path} is no file of texts. Give one that ends in {', '.join(_READERS)}; "
                "`spacy partial convert` makes a .jsonl file from other formats."
            )
    if reading.column and all(read in (_lines, _whole, _piped, _docs) for _, read in sources):
        raise InputError("--column is for tables and JSON, and no input is one. Leave it out.")
    return sources


def texts_in(sources: Sequence[Source], reading: Reading) -> Iterator[Text]:
    for text in chain.from_iterable(read(path, reading) for path, read in sources):
        if len(text.text) > MAX_CHARACTERS:
            with at(f"{text.file}:{text.line}"):
                check_length(len(text.text))
        yield text


def column_names(sources: Sequence[Source], reading: Reading) -> list[str]:
    """Those of all the inputs. A table shows them at once, but any record may have a new one."""
    names: dict[str, Any] = {}
    for path, read in sources:
        if read not in (_lines, _whole, _piped):
            for text in islice(read(path, reading), 1 if read is _rows else None):
                names |= text.columns
    return list(names)


def _in_folder(folder: Path, reading: Reading) -> list[Source]:
    sources = []
    for file in files_in(folder):
        if file.name.startswith("~$"):  # Excel's note that a workbook is open
            continue
        if read := _READERS.get(file.suffix.lower()):
            sources.append(Source(file, _whole if read is _lines else read))
        else:
            reading.notes.count("Files skipped for their extension", str(file))
    if not sources:
        raise InputError(f"{folder} holds no {', '.join(_READERS)} file. Name a folder of texts.")
    return sources


def _name(path: Path) -> str:
    """A file's name may have bytes that are no text."""
    return str(path).encode(errors="replace").decode()


def _numbered(lines: Iterable[str], name: str) -> Iterator[Text]:
    for number, line in enumerate(lines, start=1):
        if line.strip():  # spaces stay, so that offsets are those of the user's line
            yield Text(line.removesuffix("\n"), name, number, {})


def _lines(path: Path, reading: Reading) -> Iterator[Text]:
    return _numbered(lines_in(path, reading.encoding), _name(path))


def _whole(path: Path, reading: Reading) -> Iterator[Text]:
    check_size(path, path.stat().st_size)
    if (text := read_text(path, reading.encoding)).strip():
        yield Text(text, _name(path), 1, {})
    else:
        reading.notes.count("Files left out, since they have no text", str(path))


def _piped(path: Path, reading: Reading) -> Iterator[Text]:
    """What can be read only once."""
    name = "Standard input" if path == STANDARD_INPUT else str(path)
    try:
        with io.TextIOWrapper(
            sys.stdin.buffer if path == STANDARD_INPUT else path.open("rb"), reading.encoding
        ) as file:
            lines = chain([file.readline().removeprefix("\ufeff")], file)
            for text in _numbered(lines, "stdin" if path == STANDARD_INPUT else _name(path)):
                if "\0" in text.text:
                    raise UnicodeError("it holds NUL characters")
                if _RECORD.fullmatch(text.text):
                    raise InputError(
                        f"{name} is read as a text a line, but line {text.line} looks like JSON. "
                        "Save the records as a .jsonl file, and name that."
                    )
                yield text
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{name} is not {reading.encoding} text ({error}). Give its --encoding, such as "
            "cp1252 or utf-16."
        ) from None


def _rows(path: Path, reading: Reading) -> Iterator[Text]:
    header, column, rows = table_of(path, reading)
    file, names = _name(path), _distinct(header)
    for number, cells in rows:
        if len(cells) > len(names):
            names += (f"column {k + 1}" for k in range(len(names), len(cells)))
        columns = dict(zip(names, chain(cells, repeat(""))))
        yield Text(cells[column], file, number, columns, names[column])


def _distinct(header: list[str]) -> list[str]:
    counts = Counter(header)
    return [
        name if name and counts[name] == 1 else f"{name or 'column'} {k}"
        for k, name in enumerate(header, start=1)
    ]


def _records(path: Path, reading: Reading) -> Iterator[Text]:
    file, wanted = _name(path), reading.column or "text"
    ignored = {wanted, *_NOT_COLUMNS, *TASKS} - ({"text"} if wanted != "text" else set())
    for number, record in _parsed(path, reading):
        record = {wanted: record} if isinstance(record, str) else record
        text = _text_of(record, wanted, f"{file}:{number}")
        if not text.strip():
            reading.notes.count("Records left out, since they have no text", f"{file}:{number}")
            continue
        if not TASKS.keys().isdisjoint(record):
            reading.notes.count(_UNUSED, f"{file}:{number}")
        columns = {key: value for key, value in record.items() if key not in ignored}
        if META in record:
            meta = record[META]
            columns |= _own(meta) if isinstance(meta, dict) else {META: meta}
        yield Text(text, file, number, columns)


def _parsed(path: Path, reading: Reading) -> Iterator[tuple[int, Any]]:
    if path.suffix.lower() == ".json":
        check_size(path, path.stat().st_size)
        yield from enumerate((record for _, record in values(path, reading.encoding)), start=1)
        return
    for line in _lines(path, reading):
        try:
            record = json.loads(line.text)
            if "\\ud" in line.text or "\\uD" in line.text:  # half a surrogate pair is no text
                json.dumps(record, ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{path}:{line.line}: {quote(line.text)} is not JSON ({error}). Write each "
                'document as one object on one line, as in {"text": "..."}.'
            ) from None
        yield line.line, record


def _text_of(record: Any, wanted: str, where: str) -> str:
    if not isinstance(record, dict):
        raise InputError(f'{where}: {quote(record)} is no object. Write {{"text": "..."}}.')
    words = record.get("tokens")
    if wanted not in record and isinstance(words, list) and all(type(w) is str for w in words):
        return " ".join(words)
    if wanted not in record or not isinstance(record[wanted], str | None):
        raise InputError(
            f"{where}: there is no string under {quote(wanted)}. Give --column the key of the "
            f"texts ({listing(quote(key, 30) for key in record)})."
        )
    return record[wanted] or ""


def _docs(path: Path, reading: Reading) -> Iterator[Text]:
    vocab = Vocab()
    with docbin.decoding(path):
        for first, part in docbin_parts(path, vocab, _TOKENS_A_PART, None):
            for number, doc in enumerate(docbin.docs_of(part, vocab, path), start=first + 1):
                if any(doc.spans.values()):
                    reading.notes.count(_UNUSED, f"{path}, document {number}")
                yield Text(doc.text, _name(path), number, _own(doc.user_data.get(META, {})))


def _own(meta: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in meta.items() if key != RAW_TOKENS}


_READERS: dict[str, Reader] = {
    **dict.fromkeys((".txt", ".text", ".md"), _lines),
    **dict.fromkeys((".csv", ".tsv", *WORKBOOKS), _rows),
    **dict.fromkeys(JSON_FILES, _records),
    ".spacy": _docs,
}
