"""The answer to a question about a whole sentence, as a person types it in a JSON line."""

import re
from typing import Any

from ...annotation import label_set
from ...annotation.questions import Edges, Found, Question
from ...errors import InputError, quote
from ..json_records import expect

_FORMS = 'Write {"its words": "LABEL"}, or [[start, end, "LABEL"]].'


def lists_spans(answer: Any, kind: Any) -> bool:
    """A list of strings is a set of labels, and an empty one lists spans only for a sentence."""
    if isinstance(answer, list) and answer:
        return isinstance(answer[0], list | dict)
    return isinstance(answer, list | dict) and kind == "sentence"


def spans_found(answer: list | dict, question: Question, text: str) -> list[Found]:
    """Words stand for each of their occurrences that offsets or longer words do not take."""
    entries = map(_entry, map(list, answer.items()) if isinstance(answer, dict) else answer)
    found: list[Found] = []
    by_words: list[tuple[str, tuple[str, ...]]] = []
    for place, labels in entries:
        if isinstance(place, str):
            by_words.append((place, labels))
        else:
            found.append(Found(*place, labels))
    for words, labels in sorted(dict.fromkeys(by_words), key=lambda entry: -len(entry[0])):
        places = _occurrences(words, question, text)
        free = [(a, b) for a, b in places if all(b <= f.start or f.end <= a for f in found)]
        if not free:
            where = "only within another of its spans" if places else "not in the sentence"
            raise InputError(
                f"{quote(words)} is {where}: {quote(text[question.start : question.end])}. Copy "
                'its words exactly, or give [[start, end, "LABEL"]].'
            )
        found += [Found(*place, labels) for place in free]
    return found


def _entry(entry: Any) -> tuple[str | Edges, tuple[str, ...]]:
    if isinstance(entry, dict):
        entry = [entry.get(key) for key in ("start", "end", "label")]
    if not isinstance(entry, list) or len(entry) not in (2, 3):
        raise InputError(f"{quote(entry)} is no span of the sentence. {_FORMS}")
    *place, label = entry
    names = label if isinstance(label, list) else [label]
    if not names or not all(isinstance(name, str) and name.strip() for name in names):
        raise InputError(f"{quote(label)} is no label. {_FORMS}")
    if len(place) == 1:
        return expect(place[0], str, "a span's words").strip(), label_set(names)
    return (expect(place[0], int, "start"), expect(place[1], int, "end")), label_set(names)


def _occurrences(words: str, question: Question, text: str) -> list[Edges]:
    """A space stands for any whitespace. Whole words count first: "an" is not in "Japan an"."""
    pattern = r"\s+".join(map(re.escape, words.split()))
    for form in (rf"(?<!\w){pattern}(?!\w)", pattern) if words else ():
        if matches := list(re.compile(form).finditer(text, question.start, question.end)):
            return [match.span() for match in matches]
    return []
