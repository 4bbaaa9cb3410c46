"""The slow work: cutting texts, exporting, training, scoring, choosing and reviewing."""

import os
import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import load_config
from spacy.vocab import Vocab

from ..errors import InputError
from ..files import replacing_folder
from ..pipeline.neighbours import load
from ..pipeline.recipes import train_pipeline
from ..workflows.asking.guesses import Guesser
from .chooser import Contender, contender, is_better
from .choosing import next_questions
from .database import DATABASE
from .folder import BEST, CONFIG, DEV, MODEL, TRAIN, export
from .passages import TaskMark
from .reviewing import find_doubts
from .scores import Scorer
from .starting import stored_start
from .store import Effort, Round, Store
from .texts import cut_the_rest, has_uncut

_SHARE, _FEWEST, _MOST = 0.1, 15, 200  # of the marks are new when a round is due
_GUESSED = 40  # answers, before a model takes over from the guesses of a warm start

Marks = Mapping[int, list[TaskMark]]


class Trainer:
    """`send` takes each result to the server, as a name and a value that JSON can hold."""

    def __init__(self, folder: Path, send: Callable[[str, Any], None]) -> None:
        self.folder, self.send = folder, send
        self.store = Store(folder / DATABASE)
        self.held_out, self.scorer = set(self.store.held_out()), Scorer(self.store)
        self.rounds = self.store.rounds()
        self.leader: Contender | None = None  # the best of the rounds
        self._n_answers = 0  # at the last round
        self._learned: set[tuple[int, TaskMark]] = set()
        self._scored: Marks | None = None
        self._vocab = Vocab()
        self._pool: dict[int, Doc] = {}
        self._in_pool: Marks = {}

    def work(self, messages: Collection[str] = ()) -> None:
        """Catch up with the answers. The server may ask for `questions`, for `training` or for a
        `review`, or say that the `labels` have changed.
        """
        if "labels" in messages:
            self._forget()
        with self.store.transaction(writes=False):
            marks, effort = self.store.all_marks(), self.store.effort()
            export(self.folder, self.store, marks)
        dev = {number: doc_marks for number, doc_marks in marks.items() if number in self.held_out}
        train = {number: doc_marks for number, doc_marks in marks.items() if number not in dev}
        said = {(number, mark) for number, doc_marks in train.items() for mark in doc_marks}
        due = len(said ^ self._learned) >= min(max(_SHARE * len(said), _FEWEST), _MOST)
        resumes = self.rounds and not self._learned
        trains = bool(said and (due or resumes or "training" in messages))
        chooses = trains or "questions" in messages or "labels" in messages
        is_uncut = has_uncut(self.store)
        if (trains or is_uncut) and not self.rounds and not self.store.setting("queue"):
            self._choose(dev)  # so that there is something to answer meanwhile
        if "review" in messages:
            self.send("activity", "reviewing")
            self.send("doubts", find_doubts(self.store, train))
        if is_uncut:
            self.send("activity", "reading")
            cut_the_rest(self.store)
            vars(self).pop("_start", None)
            chooses = True
        try:
            if trains:
                self._learned = said  # even if it fails, or it would be tried at every answer
                self._train(effort, dev)
            if trains or dev != self._scored:
                self.send("scores", self.scorer.report(self.rounds, dev))
                self._scored = dev
        finally:
            if chooses:
                self._choose(dev)

    def _forget(self) -> None:
        """The models so far have the old labels."""
        self.rounds, self.leader, self._learned = self.store.rounds(), None, set()
        shutil.rmtree(self.folder / BEST, ignore_errors=True)
        vars(self).pop("_start", None)

    def _trained(self, dev: Marks) -> Language:
        """A stock config refuses an empty dev set, and its scores are not used here anyway."""
        config, linked = (
            self.folder / CONFIG,
            {s.task for _, s in self._learned if s.mark.traits.claims},
        )
        overrides = None
        if waiting := [task.factory for task in self.store.tasks[1:] if task.name not in linked]:
            settings = load_config(config)
            names, components = settings["nlp"]["pipeline"], settings["components"]
            kept = [name for name in names if components[name].get("factory") not in waiting]
            overrides = {"nlp.pipeline": kept, "training.annotating_components": []}
        scored = self.folder / (DEV if dev else TRAIN)
        return train_pipeline(config, self.folder / TRAIN, scored, overrides=overrides)

    def _train(self, effort: Effort, dev: Marks) -> None:
        self.send("activity", "training")
        nlp = self._trained(dev)
        new, self._n_answers = contender(nlp, self.store), effort.answers
        best, earlier = self.folder / BEST, self.leader
        if not earlier and best.exists():  # on resuming
            earlier = contender(load(str(best)), self.store)
        if earlier and is_better(earlier, new, self.scorer, dev):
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
        labels = next(iter(self.store.label_sets.values()))
        nlp, warm = stored_start(self.store, list(self._pool.values()), labels)
        return contender(nlp, self.store) if nlp and warm.pipe else None, warm.guessers

    def _chooser(self, dev: Marks) -> tuple[Contender | None, Sequence[Guesser]]:
        """The warm start chooses until the answers have trained something to take its place."""
        try:
            given, guessers = self._start
        except InputError:  # it has been moved or deleted since, or the labels have changed
            if not self.leader:
                raise
            return self.leader, ()
        if given and self.leader:
            is_ahead = is_better(given, self.leader, self.scorer, dev)
            stays = self._n_answers < _MOST if is_ahead is None else is_ahead
            return given if stays else self.leader, ()
        if guessers and self._n_answers < _GUESSED:
            return None, guessers
        return given or self.leader, guessers

    def _choose(self, dev: Marks) -> None:
        self.send("activity", "choosing")
        store, pool = self.store, self._pool
        for number, passage in store.passages(after=max(pool, default=0)):
            if number not in self.held_out:
                pool[number] = passage.as_doc(self._vocab)
        marks = store.all_marks()
        for number in (marks.keys() | self._in_pool.keys()) & pool.keys():
            if (now := marks.get(number, [])) != self._in_pool.get(number, []):
                pool[number] = store.passage(number).fitted(now).as_doc(self._vocab, now)
        self._in_pool = marks
        self.send("questions", next_questions(store, pool, marks, *self._chooser(dev)))
