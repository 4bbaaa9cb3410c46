"""Predictions as a corpus: our JSON Lines, or a DocBin."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ...annotation import Mark
from ...annotation.kinds import COMPLETE, KINDS
from ...annotation.origin import META, RAW_TOKENS
from ...errors import InputError
from ...files import lines_in
from ...formats.native import docbin, jsonl
from ...formats.native.json_marks import mark_to_json
from ...formats.texts import Text
from ...overwriting import FileKind
from ...registry import TASKS
from ...spacy_internals import docbin_parts, docbin_writer, fixed_msgpack_hooks
from .findings import Found
from .output import Output

MAX_DOCBIN_TOKENS = 15_000_000  # spaCy reads no field of 2 GB
PREDICTED_BY = "predicted_by"  # in a document's meta
_TOKENS_LOOKED_AT = 20_000

_json = json.JSONEncoder(ensure_ascii=False, default=str).encode
_string = json.encoder.encode_basestring


def _meta(text: Text, pipeline: str) -> dict[str, Any]:
    meta = {"file": text.file, "line": text.line, **text.columns, PREDICTED_BY: pipeline}
    meta.pop(text.column, None)
    return meta


def _lines_are_predictions(path: Path) -> bool:
    """Once a person has added a mark, it is a corpus."""
    records = (json.loads(line) for line in lines_in(path) if line.strip())
    return all(
        PREDICTED_BY in record[META]
        and all(m["source"] == "model" for task in TASKS for m in record.get(task, ()))
        for record in records
    )


def _docs_are_predictions(path: Path) -> bool:
    parts = docbin_parts(path, vocab := Vocab(), _TOKENS_LOOKED_AT, None)
    docs = [doc for _, part in islice(parts, 1) for doc in docbin.docs_of(part, vocab, path)]
    marks = (m for doc in docs for task in TASKS.values() for m in task.constraints(doc))
    is_marked = any(mark.source == "person" for mark in marks)
    return all(PREDICTED_BY in doc.user_data[META] for doc in docs) and not is_marked


class JsonLines(Output):
    """It joins strings, since a dict for each mark would cost as much as finding it."""

    kind = FileKind("predictions", _lines_are_predictions)

    def render(
        self, texts: Sequence[Text], docs: Sequence[Doc], found: Sequence[list[Found]]
    ) -> bytes:
        opening = f'{{"version": {jsonl.FORMAT_VERSION}, "text": '
        lines = [
            f"{opening}{_string(text.text)}{_lists(each, len(text.text))}, "
            f'"{META}": {_json(_meta(text, self.pipeline))}}}\n'
            for text, each in zip(texts, found)
        ]
        return "".join(lines).encode()

    @contextmanager
    def writing(self, path: Path) -> Iterator[Callable[[Any], Any]]:
        with path.open("wb") as file:
            yield file.write


def _lists(found: list[Found], length: int) -> str:
    """Each task's marks, and those which say that the model found nothing else."""
    by_task: dict[str, list[str]] = {}
    for _, task, marks in found:
        entries = [
            f'{{"start": {start}, "end": {end}, {_said(kind, labels)}'
            + (f', "link": [{link[0]}, {link[1]}]' if link else "")
            + ("}" if probability is None else f', "probability": {probability:.4f}}}')
            for kind, start, end, labels, _, probability, _, link in marks
        ]
        if COMPLETE.name in task.kinds and length:
            closure = f'{{"start": 0, "end": {length}, {_said(COMPLETE.name, ())}'
            if task.kinds[COMPLETE.name].link:
                anchors = (mark for mark in marks if KINDS[mark.kind].has_arguments)
                entries += (f'{closure}, "link": [{m.start}, {m.end}]}}' for m in anchors)
            entries.append(f"{closure}}}")
        earlier = by_task.get(task.name)
        by_task[task.name] = list(dict.fromkeys(earlier + entries)) if earlier else entries
    return "".join([f', "{name}": [{", ".join(entries)}]' for name, entries in by_task.items()])


@lru_cache(maxsize=4096)
def _said(kind: str, labels: tuple[str, ...]) -> str:
    entry = mark_to_json(Mark(kind, 0, 0, labels, "model"))
    return _json({key: entry[key] for key in entry if key not in ("start", "end")})[1:-1]


class Docs(Output):
    kind = FileKind("predictions", _docs_are_predictions)

    def render(
        self, texts: Sequence[Text], docs: Sequence[Doc], found: Sequence[list[Found]]
    ) -> DocBin:
        part = DocBin(store_user_data=True)
        with fixed_msgpack_hooks():
            for text, doc in zip(texts, docs):
                # A component may leave there what no file can hold, such as tensors.
                doc.user_data = {k: v for k, v in doc.user_data.items() if _is_plain(v)}
                doc.user_data[META] = {**_meta(text, self.pipeline), RAW_TOKENS: True}
                try:
                    part.add(doc)
                except (OverflowError, TypeError) as error:
                    raise InputError(
                        f"{text.file}:{text.line}: a .spacy file cannot hold its columns or "
                        f"extensions ({error}). Write a .jsonl file."
                    ) from None
        return part

    @contextmanager
    def writing(self, path: Path) -> Iterator[Callable[[Any], Any]]:
        n_tokens = 0

        def write(part: DocBin) -> None:
            nonlocal n_tokens
            if (n_tokens := n_tokens + sum(map(len, part.tokens))) > MAX_DOCBIN_TOKENS:
                raise InputError(
                    f"A .spacy file holds at most {MAX_DOCBIN_TOKENS:,} tokens. Divide the "
                    "inputs, or write a .jsonl file."
                )
            add(part)

        with path.open("wb") as file, docbin_writer(file) as add:
            yield write


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | int | float | list | tuple | dict | None)
