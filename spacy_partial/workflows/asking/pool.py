"""Choosing questions about Docs, for `ask` and for the annotation page."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ...annotation import Mark, label_set
from ...annotation.kinds import SPAN
from ...annotation.marks import FROM_LIST
from ...annotation.questions import Question, SpanQuestion
from ...defaults import READING
from ...formats import corpus_pipeline
from ...formats.terms.lists import Term
from ...formats.terms.matching import TermMatcher
from ...pipeline.components import after_earlier_components
from ...pipeline.pipe import PartialPipe
from ...problems import Problem, TokenTable
from ...progress import progress
from ...stages import MarksByDoc, Stage
from ...stages.corpus import in_batches
from ...structures import Scores
from ...tasks import Task, get_task
from .candidates import Candidates, choose, contexts
from .guesses import Guesser, guessed_scores
from .knowledge import closed_positions, known, without_model
from .occurrences import Occurrence, WordList, ranking, undecided, worth
from .spelling import SpellingGuesser

Terms = Mapping[str, str | None] | Sequence[Term]


def choose_questions(
    docs: Sequence[Doc],
    task: str,
    count: int,
    *,
    pipe: PartialPipe | None = None,
    nlp: Language | None = None,
    terms: Terms | None = None,
    labels: Collection[str] = (),
    excluded: Collection[tuple] = (),
    reading: float = READING,
    seed: int = 0,
    guessers: Sequence[Guesser] = (),
    stage: int | None = None,
) -> list[Question]:
    """At most `count`, the best group first. `excluded` holds values of `Question.position`.

    `pipe` chooses them, after the components before it in `nlp` have run. Without it, `guessers`
    say where to start. With `stage`, only the task's stage with that number asks.
    """
    asked = pipe.task if pipe else get_task(task)
    marks = [known(asked, doc) for doc in docs]
    pool = Pool(asked, docs, marks, pipe, nlp, labels, excluded, guessers=guessers, stage=stage)
    rng = np.random.default_rng(seed)
    return pool.about_terms(terms, count, rng) if terms else pool.questions(count, reading, rng)


@dataclass
class Pool:
    """Docs to ask about. The counts are those of the last search for terms.

    whole_spans: ask about spans only, for a tool that cannot show one token's tag.
    guessers: a warm start, which counts only without `pipe`.
    """

    task: Task
    docs: Sequence[Doc]
    marks: Sequence[Sequence[Mark]]
    pipe: PartialPipe | None = None
    nlp: Language | None = None
    labels: Collection[str] = ()
    excluded: Collection[tuple] = ()
    whole_spans: bool = False
    guessers: Sequence[Guesser] = ()
    stage: int | None = None
    n_found: int = field(default=0, init=False)
    n_open: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        named = self.task.stages[-1].labels(chain.from_iterable(self.marks))
        self.labels = sorted(named.union(self.labels, self.pipe.labels if self.pipe else ()))
        self._closed = defaultdict(set)
        for position in self.excluded:
            self._closed[position[0]].add((*position[:3], position[3] and tuple(position[3])))
        for doc, marks in enumerate(self.marks):
            if marks:
                self._closed[doc].update(closed_positions(doc, marks))

    def questions(
        self, count: int, reading: float, rng: np.random.Generator, find: Callable | None = None
    ) -> list[Question]:
        """With `find`, only about the tokens where it finds terms."""
        parts, first_row, guessers = [], 0, () if self.pipe else self._guessers()
        in_spans = self.whole_spans or guessers
        kind = self.task.question_kinds.get(SPAN.name) if in_spans else None
        stages = self.task.stages if self.stage is None else [self.task.stages[self.stage]]
        for batch, docs in self._batches():
            for stage in stages:
                if stage is not stages[0] and not any(self.marks[batch]):
                    break
                problem, scores = self._beliefs(stage, docs, self.marks[batch])
                if guessers:
                    scores = guessed_scores(guessers, docs, problem, rng)
                place = batch.start, first_row
                part = Candidates(
                    self.task.name, stage, problem, scores, *place, kind, bool(guessers)
                )
                if find:
                    positions = {
                        (batch.start + o.doc, o.start, o.end, None)
                        for o in find(docs, problem.tokens)
                    }
                    part.restrict(positions, keep=True)
                    self.n_found += len(positions)
                    self.n_open += len(part.offers.worth)
                if closed := self._closed_in(batch):
                    part.restrict(closed, keep=False)
                parts.append(part)
            first_row += len(problem.tokens)
        chosen = choose(parts, count, reading, rng)
        return self._with_all_labels(self._with_later_labels(chosen))

    def about_terms(self, terms: Terms, count: int, rng: np.random.Generator) -> list[Question]:
        """Is each occurrence a span? A few words of context tell, so these are not grouped."""
        find, self.n_found, self.n_open = self._finder(terms), 0, 0
        if not self.task.term_question.about_span:
            return [q._replace(chosen=FROM_LIST) for q in self.questions(count, 0.0, rng, find)]
        questions, words, worths = [], [], []
        for batch, docs in self._batches():
            problem, scores = self._beliefs(self.task.stages[0], docs, self.marks[batch])
            found, closed = list(find(docs, problem.tokens)), self._closed_in(batch)
            self.n_found += len(found)
            found = undecided(found, problem, self.marks[batch])
            found = [o for o in found if (batch.start + o.doc, o.start, o.end, None) not in closed]
            questions += self._about(found, problem.tokens, batch.start)
            words += [each.word for each in found]
            if self.guessers and not self.pipe:
                scores = guessed_scores(self.guessers, docs, problem, rng)
            if scores and found:
                marginals = problem.structure.sum(scores, problem.evidence).marginals.labels
                surprise = worth(found, problem, marginals)
                worths.append(surprise if self.pipe else np.exp(-surprise))
        self.n_open = len(questions)
        order = ranking(words, np.concatenate(worths) if worths else None, rng)[:count]
        return self._with_all_labels([questions[k]._replace(group=n) for n, k in enumerate(order)])

    def _guessers(self) -> Sequence[Guesser]:
        """Names are rare, so with nothing better to go by, their spelling beats chance."""
        stage = self.task.stages[0]
        if not self.guessers and stage.whole_question and isinstance(stage.question, SpanQuestion):
            return [SpellingGuesser(self.docs)]
        return self.guessers

    def _batches(self) -> Iterator[tuple[slice, Sequence[Doc]]]:
        batches = list(in_batches(self.docs))
        for batch in progress(batches, "Searching", len(batches)):
            yield batch, self._prepared(self.docs[batch])

    def _prepared(self, docs: Sequence[Doc]) -> Sequence[Doc]:
        return (
            after_earlier_components(self.nlp, self.pipe, docs) if self.nlp and self.pipe else docs
        )

    def _closed_in(self, batch: slice) -> set[tuple]:
        return {p for doc in range(batch.start, batch.stop) for p in self._closed.get(doc, ())}

    def _beliefs(
        self, stage: Stage, docs: Sequence[Doc], marks: MarksByDoc
    ) -> tuple[Problem, Scores | None]:
        marks = self.task.to_ask(stage, docs, marks)
        if not self.pipe:
            return without_model(self.task, stage, docs, marks, self.labels), None
        return self.pipe.beliefs(docs, stage, marks)

    def _finder(self, terms: Terms) -> Callable[[Sequence[Doc], TokenTable], Iterator[Occurrence]]:
        if isinstance(terms, Mapping):
            terms = [Term(text, label_set(label)) for text, label in terms.items()]
        if self.task.retokenizes:
            return WordList([term.text for term in terms]).occurrences
        if self.task.term_question.takes_labels:
            self.labels = sorted({label for t in terms for label in t.labels}.union(self.labels))
        nlp = Language(self.docs[0].vocab if self.docs else True)
        nlp.tokenizer = corpus_pipeline(nlp.vocab.lang or "xx").tokenizer
        matcher = TermMatcher(terms, nlp)

        def find(docs: Sequence[Doc], tokens: TokenTable) -> Iterator[Occurrence]:
            for number, doc in enumerate(docs):
                grid, offset = tokens.grid(number), int(tokens.offsets[number])
                for start, end, labels, matched in matcher(doc):
                    if touched := grid.touched(start, end):
                        rows = range(offset + touched.start, offset + touched.stop)
                        yield Occurrence(number, start, end, matched[0].text, rows, labels)

        return find

    def _about(self, found: list[Occurrence], tokens: TokenTable, first: int) -> list[Question]:
        kind = self.task.term_question
        rows = np.array([(o.rows[0], o.rows[-1]) for o in found], dtype=np.int64).reshape(-1, 2)
        shown = contexts(tokens, rows)[1]
        edges = zip(tokens.starts[shown[:, 0]].tolist(), tokens.ends[shown[:, 1] - 1].tolist())
        questions = []
        for each, context in zip(found, edges):
            labels = each.labels if kind.takes_labels else ()
            proposal = labels[0] if len(labels) == 1 else None
            position = (first + each.doc, each.start, each.end, None)
            question = Question(self.task.name, kind.name, *position, context, proposal, labels)
            questions.append(question._replace(chosen=FROM_LIST))
        return questions

    def _with_later_labels(self, questions: list[Question]) -> list[Question]:
        """A span that the last stage labels, as a role does an argument, gets the label that it
        would have: one answer does for both.
        """

        spans = defaultdict(list)
        for q in (q for q in questions if q.traits.awaits_label):
            spans[q.doc].append(Mark(q.traits.mark.name, q.start, q.end, link=q.link))
        if not self.pipe or not spans:
            return questions
        numbers, labelled, stage = list(spans), {}, self.task.stages[-1]
        docs = [self.docs[number] for number in numbers]
        for batch in in_batches(docs):
            marks = [[*self.marks[number], *spans[number]] for number in numbers[batch]]
            beliefs = self.pipe.beliefs(self._prepared(docs[batch]), stage, marks)
            part = Candidates(self.task.name, stage, *beliefs)
            for later in part.questions(np.arange(len(part.offers.worth))):
                labelled[numbers[batch][later.doc], *later.position[1:]] = later
        return [
            q._replace(proposal=labelled[q.position].proposal, labels=labelled[q.position].labels)
            if q.traits.awaits_label and q.position in labelled
            else q
            for q in questions
        ]

    def _with_all_labels(self, questions: list[Question]) -> list[Question]:
        """Add the labels that the model lacks, and all of them where nothing has ranked any."""
        unlearned = [name for name in self.labels if self.pipe and name not in self.pipe.labels]

        def completed(q: Question) -> Question:
            if not self.task.open_labels:
                return q
            unranked = q.probability is None and isinstance(q.traits, SpanQuestion)
            choices = q.traits.choices([*self.labels] if unranked else unlearned)
            names = [name for name in choices if name not in q.traits.choices(())]
            return q._replace(labels=tuple(dict.fromkeys([*q.labels, *names])))

        return list(map(completed, questions))
