"""The slow work: exporting, training, scoring and choosing. It only reads the store."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from itertools import chain, groupby, zip_longest
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..annotation import Annotation, Mark
from ..annotation.questions import Question
from ..errors import InputError
from ..files import replacing_folder
from ..formats.native.json_marks import mark_to_json
from ..formats.terms.lists import Term
from ..pipeline.components import partial_pipes
from ..pipeline.pipe import PartialPipe
from ..pipeline.recipes import train_pipeline
from ..workflows.asking.pool import choose_questions
from .folder import CONFIG, DEV, MODEL, TRAIN, export
from .questions import closed_positions
from .scores import score_rounds
from .store import DATABASE, Effort, Round, Store

_QUESTIONS = 200  # chosen at a time
_SHARE, _FEWEST, _MOST = 0.1, 15, 200  # of the marks are new when a round is due

Marks = Mapping[int, list[Mark]]


class Trainer:
    """`send` takes each result to the server, as a name and a value that JSON can hold."""

    def __init__(self, folder: Path, send: Callable[[str, Any], None]) -> None:
        self.folder, self.send = folder, send
        self.store = Store(folder / DATABASE)
        self.held_out = set(self.store.held_out())
        self.rounds = self.store.rounds()
        self.nlp: Language | None = None
        self.pipe: PartialPipe | None = None
        self._learned: set[tuple[int, Mark]] = set()
        self._scored: Marks | None = None
        self._in_pool: Marks = {}

    def work(self, messages: Collection[str] = ()) -> None:
        """Catch up with the answers. The server may ask for `questions` or for `training`."""
        with self.store.transaction():
            marks, effort = self.store.all_marks(), self.store.effort()
            export(self.folder, self.store, marks)
        dev = {number: doc_marks for number, doc_marks in marks.items() if number in self.held_out}
        said = {(number, mark) for number in marks.keys() - dev.keys() for mark in marks[number]}
        due = len(said ^ self._learned) >= min(max(_SHARE * len(said), _FEWEST), _MOST)
        resumes = self.rounds and not self._learned
        trains = bool(said and (due or resumes or "training" in messages))
        if trains and not self._learned and "questions" in messages and not self.rounds:
            self._choose()  # so that there is something to answer during the first training
        try:
            if trains:
                self._learned = said  # even if it fails, or it would be tried at every answer
                self._train(effort)
            if trains or dev != self._scored:
                self.send("scores", score_rounds(self.store, self.rounds, dev))
                self._scored = dev
        finally:
            if trains or "questions" in messages:
                self._choose()

    def _train(self, effort: Effort) -> None:
        self.send("activity", "training")
        nlp = train_pipeline(self.folder / CONFIG, self.folder / TRAIN, self.folder / DEV)
        pipes = [pipe for pipe in partial_pipes(nlp) if pipe.task.name == self.store.task]
        if not pipes:
            raise InputError(f"{CONFIG} has no {self.store.task} component. Delete it and restart.")
        self.nlp, self.pipe = nlp, pipes[0]
        with replacing_folder(self.folder / MODEL) as scratch:
            nlp.to_disk(scratch)
        raw = (self.store.passage(n).as_doc(nlp.vocab, self.store.task) for n in self.held_out)
        predictions = {
            str(number): [
                mark_to_json(mark._replace(probability=None, source="person"))
                for mark in self.pipe.task.output(doc)
            ]
            for number, doc in zip(self.held_out, nlp.pipe(raw))
        }
        if self.rounds and self.rounds[-1].answers == effort.answers:
            self.rounds.pop()
        self.rounds.append(Round(effort.answers, effort.seconds, predictions))
        self.send("round", self.rounds[-1])

    @cached_property
    def _pool(self) -> dict[int, Doc]:
        vocab, task = Vocab(), self.store.task
        return {
            n: p.as_doc(vocab, task) for n, p in self.store.passages() if n not in self.held_out
        }

    def _choose(self) -> None:
        """Occurrences of the terms come first. Once there is a model, every other group is its."""
        self.send("activity", "choosing")
        pool, store = self._pool, self.store
        with store.transaction():
            marks, answers = store.all_marks(), store.answers()
        for number in (marks.keys() | self._in_pool.keys()) - self.held_out:
            if marks.get(number) != self._in_pool.get(number):
                Annotation(pool[number], store.task).clear().add(marks.get(number, ()))
        self._in_pool = marks
        numbers, docs = list(pool), list(pool.values())
        index = {number: k for k, number in enumerate(numbers)}
        excluded = [(index[number], *place) for number, *place in closed_positions(answers)]

        def groups(terms: list[Term] | None) -> list[list[Question]]:
            chosen = choose_questions(
                docs,
                store.task,
                _QUESTIONS,
                pipe=self.pipe,
                nlp=self.nlp,
                terms=terms,
                labels=store.setting("labels"),
                excluded=excluded,
                seed=len(answers),
            )
            return [list(group) for _, group in groupby(chosen, lambda q: (q.doc, q.group))]

        terms = [Term(t, tuple(ls), "", tuple(p)) for t, ls, p in store.setting("terms", [])]
        listed = groups(terms) if terms else []
        others = groups(None) if self.pipe or not listed else []
        mixed: Iterable[Question] = chain(*chain(*zip_longest(listed, others, fillvalue=[])))
        records = [
            {**q._asdict(), "doc": numbers[q.doc], "keyword": _keyword(docs[q.doc], q)}
            for q in mixed
        ]
        self.send("questions", records)


def _keyword(doc: Doc, question: Question) -> str:
    return doc.text[question.start : question.end].lower()
