"""The slow work: exporting, training, scoring and choosing. It only reads the store."""

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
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
from ..formats.terms.lists import Term
from ..pipeline.neighbours import load
from ..pipeline.recipes import train_pipeline
from ..workflows.asking.guesses import Guesser
from ..workflows.asking.pool import choose_questions
from .chooser import Contender, contender, is_better
from .folder import BEST, CONFIG, DEV, MODEL, TRAIN, export
from .questions import closed_positions
from .scores import score_rounds
from .starting import stored_start, stored_terms
from .store import DATABASE, Effort, Round, Store

_QUESTIONS = 200  # chosen at a time
_SHARE, _FEWEST, _MOST = 0.1, 15, 200  # of the marks are new when a round is due
_GUESSED = 40  # answers, before a model takes over from the guesses of a warm start

Marks = Mapping[int, list[Mark]]


class Trainer:
    """`send` takes each result to the server, as a name and a value that JSON can hold."""

    def __init__(self, folder: Path, send: Callable[[str, Any], None]) -> None:
        self.folder, self.send = folder, send
        self.store = Store(folder / DATABASE)
        self.held_out = set(self.store.held_out())
        self.rounds = self.store.rounds()
        self.leader: Contender | None = None  # the best of the rounds
        self._n_answers = 0  # at the last round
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
            self._choose(dev)  # so that there is something to answer during the first training
        try:
            if trains:
                self._learned = said  # even if it fails, or it would be tried at every answer
                self._train(effort, dev)
            if trains or dev != self._scored:
                self.send("scores", score_rounds(self.store, self.rounds, dev))
                self._scored = dev
        finally:
            if trains or "questions" in messages:
                self._choose(dev)

    def _train(self, effort: Effort, dev: Marks) -> None:
        self.send("activity", "training")
        nlp = train_pipeline(self.folder / CONFIG, self.folder / TRAIN, self.folder / DEV)
        new, self._n_answers = contender(nlp, self.store), effort.answers
        best, earlier = self.folder / BEST, self.leader
        if not earlier and best.exists():  # on resuming
            earlier = contender(load(str(best)), self.store)
        if earlier and is_better(earlier, new, self.store, dev):
            self.leader = earlier
            if not best.exists():
                (self.folder / MODEL).rename(best)
        else:
            self.leader = new
            shutil.rmtree(best, ignore_errors=True)
        self._save(nlp)
        if self.rounds and self.rounds[-1].answers == effort.answers:
            self.rounds.pop()
        self.rounds.append(Round(effort.answers, effort.seconds, new.predictions))
        self.send("round", self.rounds[-1])

    def _save(self, nlp: Language) -> None:
        """An encoder's files are linked, or each round would copy its weights."""
        model = self.folder / MODEL
        with replacing_folder(model) as scratch:
            for encoder in model.glob("*/encoder"):
                with suppress(OSError):
                    kept = scratch / encoder.relative_to(model)
                    shutil.copytree(encoder, kept, copy_function=os.link)
            nlp.to_disk(scratch)

    @cached_property
    def _start(self) -> tuple[Contender | None, Sequence[Guesser]]:
        """What `--pipeline` and `--encoder` gave: a trained component of ours, or guessers."""
        nlp, warm = stored_start(
            self.store, list(self._pool.values()), self.store.setting("labels")
        )
        return contender(nlp, self.store) if nlp and warm.pipe else None, warm.guessers

    def _chooser(self, dev: Marks) -> tuple[Contender | None, Sequence[Guesser]]:
        """The warm start chooses until the answers have trained something to take its place."""
        try:
            given, guessers = self._start
        except InputError:  # it has been moved or deleted since
            if not self.leader:
                raise
            return self.leader, ()
        if given and self.leader:
            is_ahead = is_better(given, self.leader, self.store, dev)
            stays = self._n_answers < _MOST if is_ahead is None else is_ahead
            return given if stays else self.leader, ()
        if guessers and self._n_answers < _GUESSED:
            return None, guessers
        return given or self.leader, guessers

    @cached_property
    def _pool(self) -> dict[int, Doc]:
        vocab, task = Vocab(), self.store.task
        return {
            n: p.as_doc(vocab, task) for n, p in self.store.passages() if n not in self.held_out
        }

    def _choose(self, dev: Marks) -> None:
        """Occurrences of the terms come first, in turn with a model's or a warm start's groups."""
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
        model, guessers = self._chooser(dev)

        def groups(terms: list[Term] | None) -> list[list[Question]]:
            chosen = choose_questions(
                docs,
                store.task,
                _QUESTIONS,
                pipe=model.pipe if model else None,
                nlp=model.nlp if model else None,
                terms=terms,
                labels=store.setting("labels"),
                excluded=excluded,
                seed=len(answers),
                guessers=guessers,
            )
            return [list(group) for _, group in groupby(chosen, lambda q: (q.doc, q.group))]

        terms = stored_terms(store)
        listed = groups(terms) if terms else []
        others = groups(None) if model or guessers or not listed else []
        mixed: Iterable[Question] = chain(*chain(*zip_longest(listed, others, fillvalue=[])))
        records = [
            {**q._asdict(), "doc": numbers[q.doc], "keyword": _keyword(docs[q.doc], q)}
            for q in mixed
        ]
        self.send("questions", records)


def _keyword(doc: Doc, question: Question) -> str:
    return doc.text[question.start : question.end].lower()
