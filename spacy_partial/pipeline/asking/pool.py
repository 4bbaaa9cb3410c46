"""Choosing questions about Docs, for `ask` and for the annotation page."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ...annotation import Mark, label_set
from ...annotation.questions import QUESTION_KINDS, Question
from ...budget import READING
from ...budget.questions.candidates import KINDS, Candidates, choose, contexts
from ...budget.questions.knowledge import closed_places, known, with_pairs, without_model
from ...budget.questions.occurrences import Occurrence, WordList, ranking, undecided, worth
from ...formats import corpus_pipeline
from ...formats.terms.lists import Term
from ...formats.terms.matching import TermMatcher
from ...progress import progress
from ...structures import Scores
from ...tasks import Stage, Task, get_task
from ...tasks.corpus import StageCorpus, in_batches
from ..pipe import PartialPipe

Terms = Mapping[str, str | None] | Sequence[Term]


def choose_questions(
    docs: Sequence[Doc],
    task: str,
    count: int,
    *,
    pipe: PartialPipe | None = None,
    terms: Terms | None = None,
    labels: Collection[str] = (),
    excluded: Collection[tuple] = (),
    reading: float = READING,
    seed: int = 0,
) -> list[Question]:
    """At most `count`, the best group first. `excluded` holds values of `Question.place`."""
    own = pipe.task if pipe else get_task(task)
    pool = Pool(own, docs, [known(own, doc) for doc in docs], pipe, labels, excluded)
    rng = np.random.default_rng(seed)
    return pool.about_terms(terms, count, rng) if terms else pool.questions(count, reading, rng)


@dataclass
class Pool:
    """Docs to ask about. The counts are those of the last search for terms.

    whole_chunks: ask about chunks as about entities, for a tool that cannot show one token's tag.
    """

    task: Task
    docs: Sequence[Doc]
    marks: Sequence[Sequence[Mark]]
    pipe: PartialPipe | None = None
    labels: Collection[str] = ()
    excluded: Collection[tuple] = ()
    whole_chunks: bool = False
    n_found: int = field(default=0, init=False)
    n_open: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        named = self.task.stages[-1].labels(mark for own in self.marks for mark in own)
        self.labels = sorted(named.union(self.labels, self.pipe.labels if self.pipe else ()))
        self._closed = defaultdict(set)
        for place in self.excluded:
            self._closed[place[0]].add((*place[:3], place[3] and tuple(place[3])))
        for doc, own in enumerate(self.marks):
            if own:
                self._closed[doc].update(closed_places(doc, own))

    def questions(
        self, count: int, reading: float, rng: np.random.Generator, find: Callable | None = None
    ) -> list[Question]:
        """With `find`, only about the tokens where it finds terms."""
        parts, first_row = [], 0
        for batch in self._batches():
            for stage in self.task.stages:
                if stage is not self.task.stages[0] and not any(self.marks[batch]):
                    break
                corpus, scores = self._beliefs(stage, batch)
                kind = "span" if self.whole_chunks and stage.name == "chunk" else KINDS[stage.name]
                part = Candidates(self.task.name, kind, corpus, scores, batch.start, first_row)
                if find:
                    places = {(batch.start + o.doc, o.start, o.end, None) for o in find(corpus)}
                    part.restrict(places, keep=True)
                    self.n_found += len(places)
                    self.n_open += len(part.offers.worth)
                if closed := self._closed_in(batch):
                    part.restrict(closed, keep=False)
                parts.append(part)
            first_row += len(corpus.tokens)
        chosen = choose(parts, count, reading, None if self.pipe else rng)
        return self._with_all_labels(self._with_roles(chosen))

    def about_terms(self, terms: Terms, count: int, rng: np.random.Generator) -> list[Question]:
        """Is each occurrence a span? A few words of context tell, so these are not grouped."""
        find, self.n_found, self.n_open = self._finder(terms), 0, 0
        if self.task.name == "tag":
            return self.questions(count, 0.0, rng, find)
        questions, words, worths = [], [], []
        for batch in self._batches():
            corpus, scores = self._beliefs(self.task.stages[0], batch)
            found, closed = list(find(corpus)), self._closed_in(batch)
            self.n_found += len(found)
            found = undecided(found, corpus, self.marks[batch])
            found = [o for o in found if (batch.start + o.doc, o.start, o.end, None) not in closed]
            questions += self._about(found, corpus, batch.start)
            words += [each.word for each in found]
            if scores and found:
                marginals = corpus.structure.sum(scores, corpus.encoded.allowed).marginals.labels
                worths.append(worth(found, corpus.structure, marginals))
        self.n_open = len(questions)
        order = ranking(words, np.concatenate(worths) if worths else None, rng)[:count]
        return self._with_all_labels([questions[k]._replace(group=n) for n, k in enumerate(order)])

    def _batches(self) -> Iterator[slice]:
        batches = list(in_batches(self.docs))
        return progress(batches, "Searching", len(batches))

    def _closed_in(self, batch: slice) -> set[tuple]:
        return {p for doc in range(batch.start, batch.stop) for p in self._closed.get(doc, ())}

    def _beliefs(self, stage: Stage, batch: slice) -> tuple[StageCorpus, Scores | None]:
        docs = self.docs[batch]
        marks = with_pairs(stage, docs, self.marks[batch])
        if not self.pipe:
            return without_model(self.task, stage, docs, marks, self.labels), None
        tokens, encoded, structure, scores = self.pipe.beliefs(docs, stage, marks)
        return StageCorpus(tokens, structure, encoded), scores

    def _finder(self, terms: Terms) -> Callable[[StageCorpus], Iterator[Occurrence]]:
        if isinstance(terms, Mapping):
            terms = [Term(text, label_set(label)) for text, label in terms.items()]
        if self.task.name == "segment":
            return WordList([term.text for term in terms]).occurrences
        if self.task.name not in ("srl", "temporal"):
            self.labels = sorted({label for t in terms for label in t.labels}.union(self.labels))
        nlp = Language(self.docs[0].vocab if self.docs else True)
        nlp.tokenizer = corpus_pipeline(nlp.vocab.lang or "xx").tokenizer
        matcher = TermMatcher(terms, nlp)

        def find(corpus: StageCorpus) -> Iterator[Occurrence]:
            for number, doc in enumerate(corpus.tokens.docs):
                grid, offset = corpus.tokens.grid(number), int(corpus.tokens.offsets[number])
                for start, end, labels, matched in matcher(doc):
                    if own := grid.touched(start, end):
                        rows = range(offset + own.start, offset + own.stop)
                        yield Occurrence(number, start, end, matched[0].text, rows, labels)

        return find

    def _about(self, found: list[Occurrence], corpus: StageCorpus, first: int) -> list[Question]:
        tokens, kind = corpus.tokens, QUESTION_KINDS[self.task.name][0]
        rows = np.array([(o.rows[0], o.rows[-1]) for o in found], dtype=np.int64).reshape(-1, 2)
        shown = contexts(tokens, rows)[1]
        edges = zip(tokens.starts[shown[:, 0]].tolist(), tokens.ends[shown[:, 1] - 1].tolist())
        questions = []
        for each, context in zip(found, edges):
            labels = each.labels if kind == "span" else ()
            proposal = labels[0] if len(labels) == 1 else None
            place = (first + each.doc, each.start, each.end, None)
            questions.append(Question(self.task.name, kind, *place, context, proposal, labels))
        return questions

    def _with_roles(self, questions: list[Question]) -> list[Question]:
        """A proposed argument gets the role that it would have: one answer does for both."""
        arguments = defaultdict(list)
        for q in questions:
            if q.kind == "argument":
                arguments[q.doc].append(Mark("role", q.start, q.end, link=q.link))
        if not self.pipe or not arguments:
            return questions
        numbers, roles, stage = list(arguments), {}, self.task.stages[-1]
        docs = [self.docs[number] for number in numbers]
        for batch in in_batches(docs):
            marks = [[*self.marks[number], *arguments[number]] for number in numbers[batch]]
            tokens, encoded, structure, scores = self.pipe.beliefs(docs[batch], stage, marks)
            part = Candidates(
                self.task.name, "role", StageCorpus(tokens, structure, encoded), scores
            )
            for role in part.questions(np.arange(len(part.offers.worth))):
                roles[numbers[batch][role.doc], *role.place[1:]] = role
        return [
            q._replace(proposal=roles[q.place].proposal, labels=roles[q.place].labels)
            if q.kind == "argument" and q.place in roles
            else q
            for q in questions
        ]

    def _with_all_labels(self, questions: list[Question]) -> list[Question]:
        """Add the labels that the model lacks, and all of them where nothing has ranked any."""
        unlearned = [name for name in self.labels if self.pipe and name not in self.pipe.labels]

        def completed(q: Question) -> Question:
            unranked = q.probability is None and q.kind in ("span", "argument")
            names = self.labels if unranked else unlearned
            if q.kind == "tag" and q.about_span:
                names = [f"{prefix}-{name}" for name in unlearned for prefix in "BI"]
            if q.kind == "relation" or not q.takes_labels:
                return q
            return q._replace(labels=tuple(dict.fromkeys([*q.labels, *names])))

        return list(map(completed, questions))
