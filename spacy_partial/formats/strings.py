"""A language model's answers: the words of each entity, with no offsets."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from ..annotation import Annotation, Mark, set_origin
from ..annotation.origin import META, RAW_TOKENS
from ..errors import InputError, listing, quote
from ..registry import DEFAULT_TASK
from .base import Reading, at
from .exports.edges import token_grid
from .exports.passes import tool_labels
from .json_records import ANSWER_KEYS, expect, name_in, plain_meta, records
from .terms.matching import Match, longest

_WORD_KEYS = ("text", "entity", "name", "mention", "span", "string", "word", "value")
_LABEL_KEYS = ("label", "type", "category", "entity_type", "class")
_FORMS = 'Write [{"text": "aspirin", "label": "DRUG"}], or {"DRUG": ["aspirin"]}.'


def read(path: Path, reading: Reading) -> Iterator[Doc]:
    for where, record in records(path, reading.encoding):
        with at(where):
            doc = reading.tokenize(expect(record.get("text"), str, "text"))
            if not (key := next((key for key in ANSWER_KEYS if key in record), None)):
                raise InputError(
                    f"There is no answer among the keys {quote(list(record))}. Put it under one of "
                    f"{listing(ANSWER_KEYS)}. {_FORMS}"
                )
            answer = record[key]
            answer = _in_reply(answer) if isinstance(answer, str) else answer
            if answer is None:
                reading.notes.count("Texts left unmarked, since their answer holds no JSON", where)
            else:
                name = name_in(record, "by", "model") or (None if reading.by else path.stem)
                marks = _marks(doc, list(strings_in(answer)), reading, where)
                Annotation(doc, reading.task or DEFAULT_TASK, by=name).add(marks)
        others = {name: value for name, value in record.items() if name not in ("text", key)}
        doc.user_data[META] = {**plain_meta(path, others, record.get(META)), RAW_TOKENS: True}
        set_origin(doc, where)
        yield doc


def _in_reply(reply: str) -> Any:
    """The JSON in a model's reply, which may stand in a code fence or among words."""
    try:
        start = re.search(r"[\[{]", reply)
        return start and json.JSONDecoder().raw_decode(reply, start.start())[0]
    except (ValueError, RecursionError):
        return None


def strings_in(answer: Any) -> Iterator[tuple[str, str, float | None]]:
    """The words, the label and any probability of each entity."""
    if isinstance(answer, dict):
        for key, value in answer.items():
            if key in ANSWER_KEYS and len(answer) == 1:
                yield from strings_in(value)
            elif isinstance(value, str):
                yield key, value, None
            else:
                each = expect([] if value is None else value, list, f"the words of {quote(key)}")
                yield from ((expect(words, str, "an entity"), key, None) for words in each)
        return
    for item in expect(answer, list, "the answer"):
        if isinstance(item, dict):
            words, label, chance = (
                next((item[key] for key in keys if item.get(key) is not None), None)
                for keys in (_WORD_KEYS, _LABEL_KEYS, ("probability", "score", "confidence"))
            )
        else:
            words, label, chance = [
                *(item if isinstance(item, list) else [item]),
                None,
                None,
                None,
            ][:3]
        if not isinstance(words, str) or not isinstance(label, str | None):
            raise InputError(f"{quote(item)} is no entity. {_FORMS}")
        if chance is not None and not (type(chance) in (int, float) and 0 <= chance <= 1):
            raise InputError(f"The probability {quote(chance)} is no number from 0 to 1. Give one.")
        yield words, label or "", chance


def occurrences(
    doc: Doc, strings: list[tuple], reading: Reading, where: str
) -> tuple[list[Match], dict[tuple[int, int], float | None]]:
    """A string stands for each of its occurrences on whole tokens. Its own case comes first."""
    text, grid, notes = doc.text, token_grid(doc), reading.notes
    matches, chances = [], {}
    for words, label, chance in dict.fromkeys(strings):
        pattern = re.compile(r"\s*".join(map(re.escape, words.split())), re.IGNORECASE)
        present = [match for match in pattern.finditer(text) if match[0]]
        whole = [match for match in present if grid.exactly(*match.span())]
        for match in [match for match in whole if match[0] == words.strip()] or whole:
            matches.append(Match(*match.span(), tool_labels([label])))
            chances[match.span()] = chance
        if not whole:
            why = "are only inside a token" if present else "the text does not contain"
            notes.count(f"Strings left out that {why}", f"{where}, {quote(words)}")
    kept = longest(matches)
    notes.count(
        "Occurrences left out, since a longer string overlaps them", where, len(chances) - len(kept)
    )
    return kept, chances


def _marks(doc: Doc, strings: list[tuple], reading: Reading, where: str) -> list[Mark]:
    (kept, chances), grid = occurrences(doc, strings, reading, where), token_grid(doc)
    marks = [Mark("span", *match[:3], "model", chances[match[:2]]) for match in kept]
    if reading.unmarked != "unknown" and grid.ends:
        marks.append(Mark("complete", 0, grid.ends[-1], source="model"))
    return marks
