"""What the page can ask for and say. Each method takes a request's JSON, and returns the reply."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.vocab import Vocab

from ..annotation import Mark
from ..annotation.marks import check_mark
from ..annotation.questions import Answer, Found, Question, marks_of
from ..errors import InputError, quote
from ..formats.json_records import expect
from ..formats.native.json_marks import mark_from_json
from ..workflows.asking.knowledge import is_open
from .consistency import Checker
from .display import in_words, marks_json, passage_json, task_json
from .passages import Passage
from .questions import Queue
from .requests import Json, read_edges, read_entry, read_question, read_string
from .store import DATABASE, Entry, Round, Store

_MOST_QUESTIONS = 50
_PACE_OVER = 30  # answers


class Conflict(Exception):
    """An answer that was not stored. It may be sent again to replace the `earlier` marks."""

    def __init__(self, message: str, earlier: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.earlier = list(earlier)


class Api:
    """`notify` sends a message to the trainer, and `receive` takes its results."""

    def __init__(self, folder: Path, notify: Callable[[str], None]) -> None:
        self.folder, self.notify = folder, notify
        self.store = Store(folder / DATABASE)
        self.task, self.labels = self.store.task, self.store.setting("labels")
        self.id, self.has_terms = self.store.setting("id"), bool(self.store.setting("terms"))
        vocab = Vocab()
        self.queue, self.checker = Queue(self.store, vocab), Checker(self.task, vocab)
        self.held_out = self.store.held_out()
        self.activity = "starting"
        self._has_news = True  # since questions were last requested
        self.failure: str | None = None

    def start(self) -> None:
        self._has_news = not self.queue.is_short
        self.notify("answers" if self._has_news else "questions")

    def warm_up(self) -> None:
        """Load the compiled kernels, which the first answer would otherwise wait for."""
        passage = Passage("a b", [[0, 1], [2, 3]], [], {})
        kind = self.checker.task.stages[-1].question
        link = (2, 3) if kind.mark.needs_link else None
        question = Question(self.task, kind.name, 0, 0, 1, link, labels=tuple(self.labels))
        marks = marks_of(question, Answer(labels=question.traits.choices(self.labels)[:1]))
        self.checker.agrees(passage, marks, self.labels)
        is_open(passage.as_doc(self.checker.vocab, self.task, marks), question)

    def receive(self, name: str, value: Any) -> None:
        with self.store.transaction():
            if name == "activity":
                self.activity = value
            elif name == "failure":
                self.failure = value
            elif name == "round":
                self.store.add_round(Round(*value))
                self.failure = None
            elif name == "scores":
                self.store.set("scores", value)
            else:
                self.store.set("queue", value)
                self.queue.fill(value)

    def status(self, request: Json) -> Json:
        self.queue.renew(read_string(request, "tab", ""))
        recent = self.store.recent_seconds(_PACE_OVER)
        seconds = sum(recent)
        return {
            "folder": self.folder.resolve().name,
            "id": self.id,
            "task": self.task,
            **task_json(self.checker.task),
            "listed": self.has_terms,
            "warm": bool(self.store.setting("start")),
            "lang": self.store.setting("lang"),
            "labels": self.labels,
            "activity": self.activity,
            "failure": self.failure,
            **self.store.effort()._asdict(),
            "pace": 60 * len(recent) / seconds if len(recent) > 2 and seconds else None,
            "dev": self.store.n_dev(),
            "held_out": len(self.held_out),
            "scores": self.store.setting("scores"),
        }

    def questions(self, request: Json) -> Json:
        tab, phrase = read_string(request, "tab"), read_string(request, "find", "").strip()
        count = min(max(expect(request.get("count", 1), int, "count"), 1), _MOST_QUESTIONS)
        if phrase:
            found = self.queue.search(tab, phrase, count)
        else:
            found = self.queue.take(tab, count, by_keyword=bool(request.get("by_keyword")))
        if self._has_news and (self.queue.is_short or not found):
            self._has_news = False
            self._set_working("questions")
        return {"cards": [self._question_json(question) for question in found]}

    def answer(self, request: Json) -> Json:
        question = read_question(request.get("question"), self.task)
        passage, verdict = self.store.passage(question.doc), read_string(request, "verdict")
        if question.doc in self.held_out:
            raise InputError("This passage is held out for the dev set. Reload the page.")
        if not self.store.answer(read_string(request, "key")):
            self._answer(request, question, passage, verdict)
        return {"marks": marks_json(self.store.marks(question.doc).values())}

    def passage(self, request: Json) -> Json:
        """The passage numbered, or else the next for the dev set."""
        tab, number = read_string(request, "tab"), request.get("number")
        if number is None:
            taken = self.queue.leased_to_others(tab)
            waiting = filter(self._awaits, sorted(self.held_out, key=taken.__contains__))
            if (number := next(waiting, None)) is None:
                return {"card": None}
        passage, marks = self.store.passage(expect(number, int, "number")), self.store.marks(number)
        self.queue.lease(tab, {number})
        card = passage_json(passage, marks.values())
        return {
            "card": {**card, "number": number, "seen": [*marks], "dev": number in self.held_out}
        }

    def complete(self, request: Json) -> Json:
        """All that a passage holds, in place of what was known. With no `marks`, it is skipped."""
        number = expect(request.get("number"), int, "number")
        passage, earlier = self.store.passage(number), self.store.marks(number)
        if self.store.answer(read_string(request, "key")):
            return {}
        entry = read_entry(request, number, "passage", None, len(passage.words))
        if request.get("marks") is None:
            self._store(entry._replace(kind="skip passage"))
            return {}
        entries = expect(request["marks"], list, "marks")
        marks = self._checked(
            passage, [mark_from_json(e, passage.text, self.task) for e in entries]
        )
        marks = self.checker.completed(passage, marks)
        if not marks or not self.checker.agrees(passage, marks, self.labels):
            raise Conflict(self.checker.complaint(passage, marks, self.labels))
        seen = expect(request.get("seen"), list, "seen")
        unseen = [mark for n, mark in earlier.items() if n not in seen and mark not in marks]
        if unseen and not request.get("replace"):
            raise Conflict("Another tab has marked this passage.", in_words(passage, unseen))
        self._store(entry, marks, earlier)
        return {}

    def undo(self, request: Json) -> Json:
        entry = self.store.answer(key := read_string(request, "key"))
        if not entry:
            raise Conflict("That answer is not in this folder.")
        with self.store.transaction():
            self.store.undo(key)
            marks = list(self.store.marks(entry.passage).values())
            if not self.checker.agrees(self.store.passage(entry.passage), marks, self.labels):
                raise Conflict("It cannot be undone: what it replaced contradicts a later answer.")
        self.queue.reopen(entry.passage)
        self._changed()
        return {"marks": marks_json(marks)}

    def label(self, request: Json) -> Json:
        labels = list(dict.fromkeys([*self.labels, read_string(request, "label").strip()]))
        self.checker.task.all_labels(labels)
        with self.store.transaction():
            self.store.set("labels", labels)
        self.labels = labels
        return {"labels": labels}

    def train(self, request: Json) -> Json:
        self._set_working("training")
        return {}

    def _answer(self, request: Json, question: Question, passage: Passage, verdict: str) -> None:
        first, last = question.context
        shown = sum(first <= start < last for start, _ in passage.words)
        entry = read_entry(request, question.doc, "question", question._asdict(), shown)
        if verdict == "skip":
            return self._store(entry._replace(kind="skip"))
        if any(earlier.kind == "passage" for earlier in self.store.answers(question.doc)):
            raise Conflict(
                "This passage has been annotated completely, which settles the question."
            )
        labels = [
            expect(x, str, "label") for x in expect(request.get("labels", []), list, "labels")
        ]
        spans = map(read_edges, expect(request.get("spans", []), list, "spans"))
        # No leaves open every label of the folder, and not only those that the model knew.
        question = question._replace(labels=question.traits.choices(self.labels))
        found = self._found(request["found"], passage) if "found" in request else None
        marks = marks_of(question, Answer(verdict, tuple(labels), tuple(spans), found))
        earlier = self.store.marks(question.doc)
        clashing = self.checker.clashing(
            passage, self._checked(passage, marks), earlier, self.labels
        )
        if found is not None:
            entry.question["n_spans"] = len(found)
            clashing = sorted({*clashing, *_left_out(question, marks, earlier)})
        if clashing and not request.get("replace"):
            told = in_words(passage, [earlier[number] for number in clashing])
            raise Conflict("This contradicts what was said earlier.", told)
        self._store(entry, marks, clashing)

    def _found(self, entries: Any, passage: Passage) -> tuple[Found, ...]:
        marks = (mark_from_json(e, passage.text, self.task) for e in expect(entries, list, "found"))
        return tuple(Found(mark.start, mark.end, mark.labels) for mark in marks)

    def _store(
        self, entry: Entry, marks: Iterable[Mark] = (), replaces: Iterable[int] = ()
    ) -> None:
        with self.store.transaction():
            self.store.add_answer(entry, marks, replaces)
        self._changed()

    def _changed(self) -> None:
        self._has_news = True
        self.notify("answers")

    def _set_working(self, message: str) -> None:
        self.activity = "waiting" if self.activity == "idle" else self.activity
        self.notify(message)

    def _checked(self, passage: Passage, marks: list[Mark]) -> list[Mark]:
        for mark in marks:
            check_mark(mark, self.task, len(passage.text))
        named = self.checker.task.stages[-1].labels(marks)
        if unknown := named.difference(self.labels):
            raise InputError(f"{quote(min(unknown))} is no label of this folder. Add it first.")
        return marks

    def _question_json(self, question: Question) -> Json:
        choices = question.traits.choices(self.labels)
        if question.proposal not in choices:  # as from a model that has seen no label yet
            only = choices[0] if len(choices) == 1 and not question.traits.is_whole else None
            question = question._replace(proposal=only, probability=None)
        marks = self.store.marks(question.doc).values()
        return {
            **passage_json(self.store.passage(question.doc), marks, question),
            "question": question._asdict(),
            "takes_labels": question.takes_labels,
            "about_span": question.about_span,
            "is_whole": question.traits.is_whole,
        }

    def _awaits(self, number: int) -> bool:
        return not self.store.answers(number) and not self.checker.is_complete(
            self.store.passage(number), list(self.store.marks(number).values())
        )


def _left_out(question: Question, marks: Sequence[Mark], earlier: Mapping[int, Mark]) -> list[int]:
    """The spans that a person marked in this sentence before, and has not marked now."""
    kept = {(mark.start, mark.end) for mark in marks if mark.traits.claims}
    return [
        number
        for number, mark in earlier.items()
        if (mark.kind, mark.source) == (question.traits.mark.name, "person")
        and question.start <= mark.start < mark.end <= question.end
        and (mark.start, mark.end) not in kept
    ]
