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
from .json_records import END, START, lists_strings
from .strings import occurrences, strings_in
from .tags.conll import has_span_tags, is_tag
from .tags.headers import heading
from .tags.schemes import mostly_outside

HEADING = re.compile(
    r"(\w+_)?(entity|entities|ents|spans?|ner|mentions?|annotations?)(_texts?|_names?)?(_?\d+)?"
)

_NOTHING = ("", "-", "[]", "{}", "none", "null", "nan", "n/a")
_EMPTY_LISTS = re.compile(r"""["'][^"']*["']\s*:\s*(\[\s*\]|null|None)""")
_LABEL = r"[^\W\d][\w\- ]{0,40}"
_BETWEEN = re.compile(rf"\s*[|;\n]\s*|,\s+(?={_LABEL}:)|(?<=[)\]]),\s+")
_TYPED = (
    re.compile(rf"(?P<label>{_LABEL}) *[:=] *(?P<words>.+)"),
    re.compile(rf"(?P<words>.+?) *[(\[](?P<label>{_LABEL})[)\]]"),
    re.compile(rf"(?P<words>.+?) *[:=/] *(?P<label>{_LABEL})"),
)
_MARKUP = re.compile(
    r"<START:\w+>|\[[^\[\]]{1,80}\]\([A-Za-z_]+\)|<([A-Z]{3,})\b[^<>]{0,80}>[^<>]{1,80}</\1>|\S[/|_]B-[A-Za-z]"
)


def has_content(cell: str) -> bool:
    return cell.lower() not in _NOTHING and bool(re.search(r"\w", _EMPTY_LISTS.sub("", cell)))


def entity_columns(header: list[str], reading: Reading) -> list[str]:
    """The headings of the columns that hold entities: those of --columns, or the usual ones."""
    if not reading.columns:
        names = {heading(cell): cell for cell in header}
        starts = [cell for name, cell in names.items() if START.fullmatch(name)]
        if starts and any(map(END.fullmatch, names)):
            return starts[:1]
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
    for column in columns:
        cell = row.get(column, "")
        if START.fullmatch(heading(column)) and cell:
            spans += spans_in({**named, "start": cell, "text": None}, text)
        elif not has_content(cell):
            continue
        elif (items := _parsed(cell)) is not None and not lists_strings(items):
            spans += [span for item in items for span in spans_in(item, text)]
        else:
            own = _label_in(column, len(columns) > 1)
            given = _typed(cell, text, own) if items is None else strings_in(items)
            found = [_words_first(words, name or own, text) for words, name, _ in given]
            # entity_2 goes with label_2.
            number = heading(column).removeprefix(heading(column).rstrip("_0123456789"))
            keys = (key + number for key in LABEL_KEYS)
            label_key = next((key for key in keys if key in named), "")
            if label_key and not any(name for _, name in found):
                reading.notes.count(f"Rows whose labels are read from {quote(label_key)}", where)
                labels = _labels(named[label_key], len(found))
                found = [(words, name) for (words, _), name in zip(found, labels)]
            what = "Entities with no label, read as spans of any label"
            reading.notes.count(what, where, sum(not name for _, name in found))
            strings += [(words, name, None) for words, name in found]
    if strings:
        doc = reading.tokenize(text)
        spans += [Marked(*match[:3]) for match in occurrences(doc, strings, reading, where)[0]]
    return spans


def _label_in(column: str, is_one_of_several: bool) -> str:
    """The label that a heading gives, as PER does, and person_entities beside place_entities."""
    if not (usual := HEADING.fullmatch(heading(column))):
        return column
    return column[: len(usual[1]) - 1] if usual[1] and is_one_of_several else ""


def _words_first(words: str, label: str, text: str) -> tuple[str, str]:
    is_reversed = label and label in text and words.lower() not in text.lower() and words.isupper()
    return (label, words) if is_reversed else (words, label)


def _labels(cell: str, n_entities: int) -> list[str]:
    """A cell beside the entities has one label for them all, or one for each."""
    items = _parsed(cell) or (re.split(r"\s*[|;,\n]\s*", cell) if n_entities > 1 else [cell])
    labels = list(map(str, items))
    if len(labels) not in (1, n_entities):
        raise InputError(
            f"{quote(cell)} has {len(labels):,} labels for {n_entities:,} entities. Give one label "
            "for them all, or one for each."
        )
    return labels * n_entities if len(labels) == 1 else labels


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
            tags = [token.tag_ for token in doc]
            looks["tags"].append(all(map(is_tag, tags)) or mostly_outside(tags))
    unread = re.findall(r"^Items under the key (.*?) left out", "\n".join(notes.lines()), re.M)
    markup = [found[0] for doc in docs if (found := _MARKUP.search(doc.text))]
    if 4 * len(markup) > len(docs):
        unread.append(f"markup in the texts, such as {quote(markup[0])},")
    return [*(quote(key) for key, each in looks.items() if sum(each) > 0.7 * len(each)), *unread]


def _is_named_in(words: str, text: str) -> bool:
    is_short = 2 < len(words) < len(text) / 2 and any(map(str.isalpha, words))
    return is_short and bool(re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text))
