"""The entities that a spreadsheet lists beside each text."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from spacy.tokens import Doc

from ..annotation.origin import META
from ..errors import InputError, listing, quote
from .base import Notes, Reading
from .datasets.pairs import LABEL_KEYS, literal, spans_in
from .exports.passes import Marked
from .json_records import lists_strings
from .strings import occurrences, strings_in
from .tags.conll import has_span_tags, is_tag
from .tags.headers import heading

HEADING = re.compile(r"(\w+_)?(entity|entities|ents|spans?|ner|mentions?|annotations?)")

_NOTHING = ("", "-", "[]", "{}", "none", "null", "nan", "n/a")
_LABEL = r"[^\W\d][\w\- ]{0,40}"
_BETWEEN = re.compile(rf"\s*[|;\n]\s*|,\s+(?={_LABEL}:)|(?<=[)\]]),\s+")
_TYPED = (
    re.compile(rf"(?P<label>{_LABEL}) *[:=] *(?P<words>.+)"),
    re.compile(rf"(?P<words>.+?) *[(\[](?P<label>{_LABEL})[)\]]"),
    re.compile(rf"(?P<words>.+?) *[:=/] *(?P<label>{_LABEL})"),
)


def entity_columns(header: list[str], reading: Reading) -> list[str]:
    """The headings of the columns that hold entities: those of --columns, or the usual ones."""
    if not reading.columns:
        names = {heading(cell): cell for cell in header}
        if starts := [cell for name, cell in names.items() if name in ("start", "start_char")]:
            return starts
        return [cell for name, cell in names.items() if HEADING.fullmatch(name)]
    cells = {cell.lower(): cell for cell in header}
    wanted = [name.strip().lower() for name in reading.columns.split(",")]
    if missing := [name for name in wanted if name not in cells]:
        raise InputError(
            f"There is no column {quote(missing[0])}. For a table, --columns names those with "
            f"entities, among: {listing(map(quote, header))}."
        )
    return [cells[name] for name in wanted]


def spans_of(
    row: dict[str, str], columns: list[str], text: str, where: str, reading: Reading
) -> list[Marked]:
    """An entity that has no offsets stands for each occurrence of its words."""
    spans: list[Marked] = []
    strings: list[tuple] = []
    named = {heading(name): cell for name, cell in row.items() if name not in columns}
    label = next((named[key] for key in LABEL_KEYS if key in named), "")
    for column in columns:
        cell = row.get(column, "")
        if heading(column).startswith("start") and cell:
            ends = {key: named[key] for key in ("end", "end_char") if key in named}
            spans += spans_in({"start": cell, "label": label, **ends})
        elif cell.lower() in _NOTHING:
            continue
        elif (items := _parsed(cell)) is None:
            is_label = not HEADING.fullmatch(heading(column))
            strings += _typed(cell, text, column if is_label else label)
        elif lists_strings(items):
            is_label = not HEADING.fullmatch(heading(column))
            default = column if is_label else ""
            strings += [(words, name or default, p) for words, name, p in strings_in(items)]
        else:
            spans += [span for item in items for span in spans_in(item)]
    if strings:
        doc = reading.tokenize(text)
        spans += [Marked(*match[:3]) for match in occurrences(doc, strings, reading, where)[0]]
    return spans


def _parsed(cell: str) -> Any:
    """JSON, or what Python prints. None for other text."""
    if not cell.startswith(("[", "{")):
        return None
    try:
        items = json.loads(cell)
    except (ValueError, RecursionError):
        try:
            items = literal(cell)
        except InputError:
            raise InputError(f"{quote(cell)} is neither JSON nor Python. Correct it.") from None
    items = items.get("entities", items) if isinstance(items, dict) else items
    return (
        [items]
        if isinstance(items, dict) and "start" in items
        else items
        if isinstance(items, list | dict)
        else None
    )


def _typed(cell: str, text: str, label: str) -> Iterator[tuple[str, str, None]]:
    """PER: Ada | Oslo (LOC), or words alone. The text shows which part is the label."""

    def occurs(words: str) -> bool:
        return "".join(words.lower().split()) in solid

    solid = "".join(text.lower().split())
    for item in filter(None, _BETWEEN.split(cell)):
        found = (form.fullmatch(item) for form in _TYPED)
        readings = [(parts["words"], parts["label"].strip()) for parts in found if parts]
        readings.insert(0 if occurs(item) else len(readings), (item, label))
        likely = [each for each in readings if all(map(occurs, each[0].split(",")))]
        words, name = max(
            likely or readings[:1], key=lambda each: each[1].isupper() and not occurs(item)
        )
        # After PER: Ada; Bo, the label goes on.
        label = name if item.startswith(name) and name else label
        for each in [words] if occurs(words) else words.split(","):
            yield each.strip(), name, None


def like_entities(docs: Sequence[Doc], notes: Notes) -> list[str]:
    """The keys and columns that were not read as entities, and whose values look like them."""
    looks = defaultdict(list)
    for doc in docs:
        text, meta = doc.text, doc.user_data.get(META, {})
        for key, value in meta.items():
            if isinstance(value, str) and value and key != "file" and "title" not in key.lower():
                parts = re.split(r"\s*[|;,:]\s*", value)
                looks[key].append(
                    bool(HEADING.fullmatch(heading(key)) or re.match(r"\[\s*[\[({]", value))
                    or has_span_tags(value.split())
                    or any(_is_named_in(part, text) for part in parts)
                )
        if doc.has_annotation("TAG"):
            looks["tags"].append(all(is_tag(token.tag_) for token in doc))
    unread = re.findall(r"^Items under the key (.*?) left out", "\n".join(notes.lines()), re.M)
    return [*(quote(key) for key, each in looks.items() if sum(each) > 0.7 * len(each)), *unread]


def _is_named_in(words: str, text: str) -> bool:
    is_short = 2 < len(words) < len(text) / 2 and any(map(str.isalpha, words))
    return is_short and bool(re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text))
