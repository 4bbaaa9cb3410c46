"""Corpora: files in one of the two formats that keep every mark."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import InputError
from ..files import files_in, replacing
from ..overwriting import FileKind, first_record, head, refuse_overwriting
from ..registry import TASKS
from .base import Notes, Reading
from .native import docbin, jsonl
from .native.questions import is_question
from .recognising import format_of

_READERS = {".spacy": docbin.read, ".jsonl": jsonl.read}


def _is_corpus(path: Path) -> bool:
    if path.suffix.lower() == ".spacy":
        return docbin.is_docbin(head(path))
    record = first_record(path)
    is_ours = record.keys() & {"text", "tokens"} and record.keys() & {"version", *TASKS}
    return bool(is_ours) and not is_question(record) and not format_of(path, "utf-8")


CORPUS = FileKind("a corpus", _is_corpus)


def check_corpus_name(path: Path) -> None:
    if path.suffix.lower() not in _READERS:
        raise InputError(
            f"{path} does not name a corpus. End the name in .spacy or .jsonl; "
            "`spacy partial convert` makes such a file from other formats."
        )


def corpus_files(path: Path) -> list[Path]:
    """The file itself, or the corpora in a folder."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        check_corpus_name(path)
        return [path]
    files = files_in(path, *_READERS)
    if not files:
        raise InputError(f"{path} holds no .spacy or .jsonl file. Name a corpus.")
    return files


def check_output(output: Path, corpus: Path) -> None:
    """For a command that makes one corpus from another."""
    check_corpus_name(output)
    refuse_overwriting(corpus_files(corpus), output, CORPUS)


def read_corpus(path: Path, nlp: Language) -> list[Doc]:
    reading = Reading(nlp)
    return [
        doc for file in corpus_files(path) for doc in _READERS[file.suffix.lower()](file, reading)
    ]


def write_corpora(corpora: Mapping[Path, Sequence[Doc]]) -> list[str]:
    """Write all the files or none. Returns notes on anything that the format cannot hold."""
    notes = Notes()
    with ExitStack() as stack:
        for path, docs in corpora.items():
            check_corpus_name(path)
            is_jsonl = path.suffix.lower() == ".jsonl"
            data = jsonl.to_bytes(docs, notes) if is_jsonl else docbin.to_bytes(docs)
            stack.enter_context(replacing(path)).write_bytes(data)
    return notes.lines()
