"""Every answer, found by its text, label or maker, and what has become of it."""

import re
from typing import Any

from ..errors import counted
from .drafts import Draft
from .passages import Passage
from .recording import Recorder
from .requests import Json
from .store import Entry, Store, to_json
from .wording import answer_in_words

_BEFORE, _SHOWN = 50, 200  # characters of a passage in one row


def find_answers(store: Store, phrase: str, label: str, maker: str) -> list[int]:
    """Their ids, the latest first. An empty argument leaves out none."""
    conditions, values = ["1"], []
    if maker:
        conditions.append("maker = ?")
        values.append(maker)
    if phrase:
        words = re.compile(r"\s+".join(map(re.escape, phrase.split())), re.IGNORECASE)
        store.db.create_function("has_phrase", 1, lambda text: bool(words.search(text)))
        conditions.append("+passage IN (SELECT id FROM passages WHERE has_phrase(text))")
    if label:
        # Marks are stored as JSON, and a label may be one of a set, or in a tag.
        name = to_json(label)[1:-1]
        among = re.compile(rf'"label":"(?:(?:[^"\\]|\\.)*\|)?(?:[BILU]-)?{re.escape(name)}["|]')
        store.db.create_function("has_label", 1, lambda mark: bool(among.search(mark)))
        conditions.append(
            "+id IN (SELECT answer FROM marks WHERE instr(mark, ?) AND has_label(mark))"
        )
        values.append(name)
    query = f"SELECT id FROM answers WHERE {' AND '.join(conditions)} ORDER BY id DESC"
    return store.column(query, *values)


def answer_json(recorder: Recorder, entry: Entry) -> Json:
    store = recorder.store
    passage, given = store.passage(entry.passage), store.given(entry)
    standing = store.column("SELECT id FROM standing_marks WHERE passage = ?", entry.passage)
    if entry.undone:
        is_changed = any(not version.undone for version in recorder.versions(entry))
        state = "changed" if is_changed else "withdrawn"
    elif given.keys() <= set(standing):
        state = "stands"
    else:
        state = "replaced" if given.keys().isdisjoint(standing) else "partly replaced"
    found = [mark[1:3] for _, mark in given.values() if not mark.traits.exhaustive]
    asked = entry.question and (entry.question["start"], entry.question["end"])
    start, end = next(iter(found), asked or (0, 0))
    return {
        "key": entry.key,
        "at": entry.at,
        "by": entry.maker,
        "state": state,
        "said": answer_in_words(passage, entry, list(given.values())),
        "excerpt": _excerpt(passage, start, end if len(given) == 1 and found else start),
    }


def draft_json(store: Store, draft: Draft) -> dict[str, Any]:
    start = draft.question.start if draft.question else 0
    return {
        "number": draft.passage,
        "question": draft.question and draft.question._asdict(),
        "state": "draft",
        "said": f"Not saved yet: {counted(len(draft.marks), 'mark')}",
        "excerpt": _excerpt(store.passage(draft.passage), start, start),
    }


def _excerpt(passage: Passage, start: int, end: int) -> list[str]:
    """The text before, at and after the place. It is cut between tokens."""
    first = next((at for at, _ in passage.tokens if at >= start - _BEFORE), start)
    last = next((at for at, _ in passage.tokens if at >= end + _SHOWN), len(passage.text))
    return [
        "… " * bool(first) + passage.text[first:start],
        passage.text[start:end],
        passage.text[end:last],
    ]
