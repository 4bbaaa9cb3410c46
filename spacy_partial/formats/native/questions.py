"""Questions as JSON lines, and their answers as marks (docs/how-to/asking.md)."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from spacy.tokens import Doc

from ...annotation import Annotation, Mark, label_set, set_origin
from ...annotation.kinds import TAG
from ...annotation.makers import maker_of
from ...annotation.origin import META, RAW_TOKENS
from ...annotation.questions import Answer, Edges, Question, marks_of
from ...errors import InputError, listing, quote
from ...registry import get_task
from ..base import Reading
from ..json_records import QUESTION, expect, name_in
from .json_marks import mark_to_json
from .question_tasks import task_answers
from .sentence_answers import lists_spans, spans_found

FORMAT_VERSION = 2  # which added `chosen`, and questions about whole sentences

_CONTEXT = 20  # characters on each side of a word
_LISTS_NO_SPANS = (
    'Whole sentences left out, since their answer is not {"its words": "LABEL"} or "none"'
)
_VERDICTS = {
    **dict.fromkeys(["yes", "y", "true"], "yes"),
    **dict.fromkeys(["no", "n", "false"], "no"),
    **dict.fromkeys(["none", "outside", "o"], "none"),
    **dict.fromkeys(["", "skip", "?", "_"], ""),
}


def question_record(question: Question, text: str, meta: dict[str, Any]) -> dict[str, Any]:
    """What a person reads comes first, and the whole text last."""
    start, end, is_word = question.start, question.end, question.kind == "word"
    first, last = (max(start - _CONTEXT, 0), end + _CONTEXT) if is_word else question.context
    particulars = {
        "link": question.link,
        "proposal": question.proposal,
        "probability": question.probability,
        "labels": question.labels or None,
        "group": question.group,
        "task": question.task,
        "kind": question.kind,
    }
    return {
        "answer": None,
        **({} if is_word else {"question": question.wording(text)}),
        "left": text[first:start],
        "word": text[start:end],
        "right": text[end:last],
        "start": start,
        "end": end,
        **{key: value for key, value in particulars.items() if value is not None and not is_word},
        **({"chosen": question.chosen} if question.chosen else {}),
        "version": FORMAT_VERSION,
        **({META: meta} if meta else {}),
        "text": text,
    }


def with_marks_in_doubt(record: dict[str, Any], marks: Sequence[Mark]) -> dict[str, Any]:
    """The record of a review's question, which shows the marks in words and as data."""
    text = record["text"]
    makers = defaultdict(list)
    for mark in marks:
        here, there = (f"“{text[a:b]}”" for a, b in (mark[1:3], mark.link or (0, 0)))
        statement = mark.traits.in_words(here, there if mark.link else "", "|".join(mark.labels))
        makers[statement].append(maker_of(mark))
    shown = "; ".join(f"{statement} ({listing(names, 3)})" for statement, names in makers.items())
    question = f"{record.get('question', '')} Marked: {shown or 'nothing'}.".lstrip()
    entries = [{**mark_to_json(mark), "text": text[mark.start : mark.end]} for mark in marks]
    rest = {key: value for key, value in record.items() if key not in ("question", "text")}
    return {"answer": None, "question": question, **rest, "marks": entries, "text": text}


def question_line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False, default=str) + "\n"


def is_question(record: dict[str, Any]) -> bool:
    """A tool that drops null values leaves an unanswered one with no `answer`."""
    return "start" in record and not record.keys().isdisjoint(["answer", "word"])


class Answers:
    """Gathers one file's answers into a Doc for each text."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.docs: dict[str, Doc] = {}

    def add(self, record: dict[str, Any], origin: str) -> None:
        _check_version(record)
        said, answers = record.get("answer"), []
        if lists_spans(said, record.get("kind")):
            question = self._question(record)
            found = spans_found(record["answer"], question, record["text"])
            found = [f._replace(labels=self._labels(f.labels, question, origin)) for f in found]
            return self._keep(record, [(question, Answer(found=tuple(found)))], origin)
        if isinstance(said, list):
            said = "|".join(expect(label, str, "each label") for label in said)
        if isinstance(said, dict):
            raise InputError(f"The answer is {quote(said)}. Write yes, no, none or a label.")
        if (said is not None and str(said).strip()) or record.get("edges"):
            question = self._question(record)
            spans = _edges(record.get("edges"), question, record["text"])
            answer = self._answer(said, question, origin)
            if spans and not answer:
                raise InputError('This line has edges, but no answer. Write "yes" or a label.')
            if question.traits.is_whole and answer and answer.verdict == "yes" and not spans:
                self._reading.notes.count(_LISTS_NO_SPANS, origin)
                return None
            answers = [(question, answer._replace(spans=spans))] if answer else []
        self._keep(record, answers, origin)

    def add_label_studio(
        self, data: dict, results: list[list[dict]], names: list[str | None], origin: str
    ) -> None:
        """The results and the annotator of each annotation of the task with this data."""
        record = expect(data[QUESTION], dict, QUESTION)
        _check_version(record)
        question = self._question(record)
        if not results:
            self._keep(record, [], origin)
        for result, name in zip(results, names):
            answers = [(question, answer) for answer in task_answers(question, record, result)]
            self._keep({**record, "by": name}, answers, origin)

    def _keep(
        self, record: dict[str, Any], answers: Sequence[tuple[Question, Answer]], origin: str
    ) -> None:
        if not answers:
            self._reading.notes.count("Questions left out, since they have no answer", origin)
        for question, answer in answers:
            marks, text = marks_of(question, answer), record["text"]
            if text not in self.docs:
                doc = self.docs[text] = self._reading.tokenize(text)
                meta = expect(record.get(META) or {}, dict, META)
                doc.user_data[META] = {**meta, RAW_TOKENS: True}
                set_origin(doc, origin)
            Annotation(self.docs[text], question.task, by=name_in(record)).add(marks)

    def _question(self, record: dict[str, Any]) -> Question:
        """A line that names no task is about a word, unless the command names one."""
        task = expect(record.get("task") or self._reading.task or "segment", str, "task")
        kinds = get_task(task).question_kinds
        kind = record.get("kind") or next(iter(kinds))
        if not isinstance(kind, str) or kind not in kinds:
            raise InputError(
                f"The task {task} has no question {quote(kind)}. Its kinds: {listing(kinds)}."
            )
        text = expect(record.get("text"), str, "text")
        start, end = (expect(record.get(key), int, key) for key in ("start", "end"))
        if not 0 <= start < end <= len(text):
            raise InputError(
                f"The question from {start} to {end} covers no characters of its text, or leaves "
                f"it. Give offsets with 0 <= start < end <= {len(text)}."
            )
        if record.get("word") not in (None, text[start:end]):
            raise InputError(
                f"The word {quote(record['word'])} is not in its text at {start}-{end}, which is "
                f"{quote(text[start:end])}. Change only the answer, or correct start and end too."
            )
        link = (
            _pair(record.get("link"), "link") if kind in ("argument", "role", "relation") else None
        )
        labels = expect(record.get("labels") or [], list, "labels")
        return Question(
            *(task, kind, 0, start, end, link),
            proposal=expect(record.get("proposal") or "", str, "proposal") or None,
            labels=tuple(expect(label, str, "each label") for label in labels),
            chosen=expect(record.get("chosen") or "", str, "chosen") or None,
        )

    def _answer(self, said: object, question: Question, origin: str) -> Answer | None:
        """A label that is spelt like a verdict, as the tag N is, is the label."""
        typed = "" if said is None else str(said).strip()
        verdict = _VERDICTS.get(typed.lower())
        if verdict is not None and (isinstance(said, bool) or typed not in question.labels):
            if len(typed) == 1 and typed.swapcase() in question.labels and verdict != "none":
                raise InputError(
                    f"The answer {quote(typed)} may mean {verdict}, or the label "
                    f"{typed.swapcase()}. Write one of those."
                )
            if typed != "O" or question.traits.mark is not TAG:
                return Answer(verdict) if verdict else None
        return Answer(labels=self._labels(label_set(typed), question, origin))

    def _labels(self, typed: Sequence[str], question: Question, origin: str) -> tuple[str, ...]:
        """As the question spells them."""
        offered = [*question.labels, *(n[2:] for n in question.labels if n[:2] in ("B-", "I-"))]
        spelling = {label.lower(): label for label in offered}
        labels = [n if n in offered else spelling.get(n.lower(), n) for n in typed]
        for label in labels if offered else ():
            if label not in offered:
                what = f"Answers with the label {quote(label)}, which their question does not offer"
                self._reading.notes.count(what, origin)
        return tuple(labels)


def _check_version(record: dict[str, Any]) -> None:
    if expect(record.get("version", FORMAT_VERSION), int, "version") > FORMAT_VERSION:
        raise InputError(
            f"This question has format version {record['version']}. Upgrade spacy_partial."
        )


def _pair(value: Any, name: str) -> Edges:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise InputError(f"The {name} is {quote(value)}. Give two offsets, such as [4, 9].")
    return expect(value[0], int, name), expect(value[1], int, name)


def _edges(value: Any, question: Question, text: str) -> tuple[Edges, ...]:
    """The right span as its words or its offsets, or a list of such spans."""
    if not value:
        return ()
    several = isinstance(value, list) and not isinstance(value[0], int)
    return tuple(
        _located(span.strip(), question, text) if isinstance(span, str) else _pair(span, "span")
        for span in (value if several else [value])
    )


def _located(words: str, question: Question, text: str) -> Edges:
    """A space stands for any whitespace. Whole words count first: "an" is not in "Japan an"."""
    pattern = re.compile(r"\s+".join(map(re.escape, words.split())))
    starts = range(max(question.start - 2 * len(words), 0), question.end)
    matches = filter(None, (pattern.match(text, start) for start in starts))
    found = [match.span() for match in matches if words and match.end() > question.start]
    if len(found) > 1 and not get_task(question.task).retokenizes:
        whole = [
            (a, b) for a, b in found if not any(map(str.isalnum, text[a - 1 : a] + text[b : b + 1]))
        ]
        found = whole or found
    if len(found) != 1:
        raise InputError(
            f"The edges {quote(words)} overlap {quote(text[question.start : question.end])} in "
            f"{len(found)} places. Copy the right words from the text, or give [start, end]."
        )
    return found[0]
