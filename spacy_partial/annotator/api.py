"""What the page can ask for and say. Each action takes a request's JSON, and returns the reply."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from spacy.vocab import Vocab

from ..annotation.questions import Answer, Question, marks_of
from ..errors import InputError
from ..formats.json_records import expect
from ..tasks import get_task
from ..workflows.asking.knowledge import is_open
from .cards import Cards
from .choosing import first_questions
from .consistency import Checker
from .database import DATABASE
from .display import tasks_json
from .drafts import Drafts
from .history import answer_json, draft_json, find_answers
from .leases import Leases
from .passages import Passage, TaskMark
from .questions import Queue
from .recording import Conflict, Recorder
from .relabelling import Change, label_counts
from .requests import (
    ME,
    Json,
    read_count,
    read_list,
    read_marks,
    read_number,
    read_question,
    read_string,
    read_task,
)
from .reviewing import Review
from .scores import FEWEST_FOR_ADVICE
from .store import Effort, Entry, Round, Store
from .team import Team
from .texts import has_uncut
from .wording import answer_in_words, verdict_of

ACTIONS = (
    *("status", "questions", "passage", "open", "review", "history", "team", "labels"),
    *("answer", "complete", "draft", "undo", "redo", "withdraw", "label", "relabel", "train"),
)
_MOST_CARDS, _MOST_ROWS = 50, 200
_PACE_OVER = 30  # answers
_STALE = 20  # answers since the doubts were found, after which a review looks for them again


class Api:
    """`notify` sends a message to the trainer, and `receive` takes its results."""

    def __init__(self, folder: Path, notify: Callable[[str], None]) -> None:
        self.folder, self.notify = folder, notify
        self.store = store = Store(folder / DATABASE)
        self.id, self.vocab = store.setting("id"), Vocab()
        self.people, self.drafts, self.doubts = Team(store), Drafts(store), Review(store)
        self.checker, self.leases = Checker(store, self.vocab), Leases()
        self.queue, self.recorder = (
            Queue(store, self.vocab),
            Recorder(store, self.checker, self.people),
        )
        self.cards = Cards(self.recorder, self.drafts, self.doubts)
        self.activity = "starting"
        self.failure: str | None = None
        self._effort = store.effort()  # kept up to date, since every tab asks twice a second
        self._has_terms = bool(store.setting("terms"))
        self._has_news = True  # since questions were last requested
        self._unreviewed, self._is_reviewing = _STALE, False

    def start(self) -> None:
        """The trainer takes seconds to start, so the first questions do not wait for it."""
        self._has_news = not self.queue.is_short
        if self.queue.is_short and (records := first_questions(self.store)):
            self.receive("questions", records)
        self.notify("answers" if self._has_news else "questions")

    def warm_up(self) -> None:
        """Load the compiled kernels, which the first answer would otherwise wait for."""
        passage = Passage("a b", [[0, 1], [2, 3]], [], {})
        for task, labels in self.store.label_sets.items():
            kind = get_task(task).stages[-1].question
            link = (2, 3) if kind.mark.needs_link else None
            question = Question(task, kind.name, 0, 0, 1, link, labels=tuple(labels))
            answer = Answer(labels=kind.choices(labels)[:1])
            marks = [TaskMark(task, mark) for mark in marks_of(question, answer)]
            self.checker.agrees(passage, marks)
            is_open(passage.as_doc(self.vocab, marks), question)

    def receive(self, name: str, value: Any) -> None:
        if name == "activity":
            self.activity = value
        elif name == "failure":
            self.failure, self._is_reviewing = value, False
        elif name == "doubts":
            self.doubts.fill(value)
            self._is_reviewing = False
        else:
            with self.store.transaction():
                if name == "round":
                    self.store.add_round(Round(*value))
                    self.failure = None
                elif name == "scores":
                    self.store.set("scores", value)
                else:
                    self.store.set("queue", value)
                    self.queue.reload()

    # Showing

    def status(self, request: Json) -> Json:
        store, label_sets = self.store, self.store.label_sets
        holding = read_list(request, "holding", int) if "holding" in request else None
        recent = store.recent_seconds(_PACE_OVER)
        seconds = sum(recent)
        return {
            "folder": self.folder.resolve().name,
            "id": self.id,
            ME: request.get(ME),
            "displaced": self.leases.renew(read_string(request, "tab", ""), holding),
            **tasks_json(store.tasks),
            "listed": self._has_terms,
            "warm": bool(store.setting("start")),
            "lang": store.setting("lang"),
            "labels": next(iter(label_sets.values())),
            "label_sets": label_sets,
            "overlap": store.setting("overlap", 0),
            "activity": self.activity,
            "failure": self.failure,
            **self._effort._asdict(),
            "pace": 60 * len(recent) / seconds if len(recent) > 2 and seconds else None,
            "dev": store.n_dev(),
            "held_out": len(self.cards.held_out),
            "fewest_passages": FEWEST_FOR_ADVICE,
            "scores": store.setting("scores"),
        }

    def questions(self, request: Json) -> Json:
        """Another tab's passages are shown only if nothing else is left."""
        tab, phrase = read_string(request, "tab"), read_string(request, "find", "").strip()
        count, taken = read_count(request, "count", 1, _MOST_CARDS), self.leases.of_others(tab)
        if phrase:
            found = self.queue.search(phrase, count, taken)
        else:
            found = self._next(request, count, taken) or self._next(request, count, set())
        self.leases.give(tab, {question.doc for question in found or ()})
        if self._has_news and (self.queue.is_short or not found):
            self._has_news = False
            self._set_working("questions")
        return {
            "cards": [self.cards.of_question(q, request.get(ME)) for q in found or ()],
            "occurs": found is not None,
            "is_reading": has_uncut(self.store),
        }

    def passage(self, request: Json) -> Json:
        """The passage numbered, or else the next for the dev set."""
        tab, number, me = read_string(request, "tab"), request.get("number"), request.get(ME)
        if number is None:
            taken, begun = self.leases.of_others(tab), {d.passage for d in self.drafts.of(me)}
            order = sorted(self.cards.held_out, key=lambda n: (n in taken, n not in begun))
            if (number := next(filter(self._awaits, order), None)) is None:
                return {"card": None}
        card = self.cards.of_passage(expect(number, int, "number"), me)
        self.leases.give(tab, {number})
        return {"card": card}

    def open(self, request: Json) -> Json:
        """An earlier answer by its `key`, a `question`, or else a passage."""
        if request.get("key"):
            card = self.cards.of_answer(self._entry(request), request.get(ME))
        elif question := self._question(request):
            card = self.cards.of_question(question, request.get(ME))
        else:
            return self.passage(request)
        self.leases.give(read_string(request, "tab"), {card["number"]})
        return {"card": card}

    def review(self, request: Json) -> Json:
        tab, doubts = read_string(request, "tab"), list(self.doubts.open())
        if not self._is_reviewing and self._unreviewed >= (_STALE if doubts else 1):
            self._unreviewed, self._is_reviewing = 0, True
            self._set_working("review")
        taken = self.leases.of_others(tab)
        first = sorted((doubt.question for doubt in doubts), key=lambda q: q.doc in taken)[:1]
        self.leases.give(tab, {question.doc for question in first})
        cards = [self.cards.of_question(question, request.get(ME)) for question in first]
        return {"cards": cards, "left": len(doubts), "working": self._is_reviewing}

    def history(self, request: Json) -> Json:
        filters = (read_string(request, name, "").strip() for name in ("find", "label", "by"))
        found, skip = find_answers(self.store, *filters), read_count(request, "skip", 0, 2**62)
        shown = found[skip : skip + read_count(request, "count", 1, _MOST_ROWS)]
        entries = self.store.answers_where(f"id IN ({', '.join('?' * len(shown))})", *shown)
        return {
            "total": len(found),
            "people": self.people.names,
            "drafts": [draft_json(self.store, draft) for draft in self.drafts.of(request.get(ME))],
            "answers": [answer_json(self.recorder, entry) for entry in reversed(entries)],
        }

    def team(self, request: Json) -> Json:
        return self.people.report()

    def labels(self, request: Json) -> Json:
        return {"labels": label_counts(self.store)}

    # Changing

    def answer(self, request: Json) -> Json:
        question = read_question(request.get("question"), self.store.label_sets)
        if question.doc in self.cards.held_out:
            raise InputError("This passage is held out for the dev set. Reload the page.")
        if not self.store.answer(read_string(request, "key")):
            with self._changing(question.doc):
                self.recorder.answer(request, question)
                self.drafts.drop(request.get(ME), question.doc, question)
        return self._outcome(request, question)

    def complete(self, request: Json) -> Json:
        number = expect(request.get("number"), int, "number")
        if not self.store.answer(read_string(request, "key")):
            with self._changing(number):
                self.recorder.complete(request, number)
                self.drafts.drop(request.get(ME), number, None)
        return self._outcome(request)

    def draft(self, request: Json) -> Json:
        """With no `marks`, it is dropped."""
        number, marks = expect(request.get("number"), int, "number"), request.get("marks")
        passage, stamp = self.store.passage(number), read_number(request, "stamp")
        marks = None if marks is None else read_marks(marks, passage, self.store.label_sets)
        with self.store.transaction():
            self.drafts.keep(request.get(ME), number, self._question(request), marks, stamp)
        return {}

    def undo(self, request: Json) -> Json:
        with self._changing((entry := self._entry(request)).passage):
            self.recorder.undo(entry)
        return self._outcome(request)

    def redo(self, request: Json) -> Json:
        with self._changing((entry := self._entry(request)).passage):
            displaced = self.recorder.redo(entry)
            question = self._question({"question": entry.question})
            self.drafts.drop(request.get(ME), entry.passage, question)
        return {**self._outcome(request), "displaced": displaced and displaced.key}

    def withdraw(self, request: Json) -> Json:
        with self._changing((entry := self._entry(request)).passage):
            self.recorder.withdraw(entry)
        return self._outcome(request)

    def label(self, request: Json) -> Json:
        label_sets = self.store.label_sets
        task = read_task(request, label_sets)
        labels = list(dict.fromkeys([*label_sets[task], read_string(request, "label").strip()]))
        get_task(task).all_labels(labels)
        with self.store.transaction():
            self.store.set("label_sets", {**label_sets, task: labels})
        return {"labels": labels}

    def relabel(self, request: Json) -> Json:
        """Counts what it would touch, and with `apply` does it. With no `to`, the label goes."""
        task, to = read_task(request, self.store.label_sets), read_string(request, "to", "").strip()
        change = Change.of(self.store, task, read_string(request, "label"), to or None)
        counts = change.count(self.store)
        if request.get("apply"):
            with self.store.transaction():
                change.apply(self.store)
            self.queue.reload()
            self.doubts.fill([])
            self._unreviewed = _STALE
            self._set_working("labels")
        return counts

    def train(self, request: Json) -> Json:
        self._set_working("training")
        return {}

    def _next(self, request: Json, count: int, avoided: set[int]) -> list[Question]:
        """Drafts come first, and then what waits for a second opinion."""
        me = request.get(ME)
        begun = (draft.question for draft in self.drafts.of(me) if draft.question)
        owed = chain(filter(self.queue.is_open, begun), self.people.second_opinions(me))
        first = {q.doc: q for q in islice((q for q in owed if q.doc not in avoided), count)}
        others = self.queue.best(avoided | first.keys(), bool(request.get("by_keyword")))
        return [*first.values(), *islice(others, count - len(first))]

    @contextmanager
    def _changing(self, passage: int) -> Iterator[None]:
        with self.store.transaction():
            before = self.store.effort(passage)
            yield
            after = self.store.effort(passage)
        self._effort = Effort._make(
            n + new - old for n, new, old in zip(self._effort, after, before)
        )
        self._has_news, self._unreviewed = True, self._unreviewed + 1
        self.queue.reopen(passage)
        self.notify("answers")

    def _outcome(self, request: Json, question: Question | None = None) -> Json:
        """The answer in words, its short form for a list, and the passage's marks as they are."""
        entry = self._entry(request)
        given = list(self.store.given(entry).values())
        return {
            "said": answer_in_words(self.store.passage(entry.passage), entry, given),
            "verdict": verdict_of(entry, given),
            **self.cards.known(entry.passage, question, request.get(ME)),
        }

    def _entry(self, request: Json) -> Entry:
        if not (entry := self.store.answer(read_string(request, "key"))):
            raise Conflict("That answer is not in this folder.")
        return entry

    def _question(self, request: Json) -> Question | None:
        record = request.get("question")
        return None if record is None else read_question(record, self.store.label_sets)

    def _set_working(self, message: str) -> None:
        self.activity = "waiting" if self.activity == "idle" else self.activity
        self.notify(message)

    def _awaits(self, number: int) -> bool:
        return not self.store.answers(number) and not self.checker.is_complete(
            self.store.passage(number), list(self.store.marks(number).values())
        )
