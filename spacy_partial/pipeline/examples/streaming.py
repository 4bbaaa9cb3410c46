"""Training on a corpus that is read anew for each epoch, and is never whole in memory."""

import heapq
import logging
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import dot_to_object

from ...formats.native.blocks import read_blocks
from ...gc_tuning import collecting_rarely
from ...progress import progress
from ...tasks import Task
from ..components import partial_pipes
from .corpus import Corpus, kept
from .gold import STREAMED, Sample

_TOKENS_SAMPLED = 60_000
_TOKENS_SHUFFLED = 20_000
_TOKENS_A_BATCH = 25_000  # at most

logger = logging.getLogger("spacy")


def examples_of(corpora: Sequence[Corpus], stream: bool | None, nlp: Language) -> Iterable[Example]:
    """`stream` of None streams the training corpus if spaCy would: when `max_epochs` is -1."""
    if stream is None and nlp.config["training"].get("max_epochs") == -1:
        config = nlp.config.interpolate()
        reader = dot_to_object(config, config["training"]["train_corpus"])
        stream = corpora[0].path == Path(reader.get("path") or "")
    if not stream:
        return [example for corpus in corpora for example in corpus(nlp)]
    return Stream(corpora, kept(nlp, tuple(corpora), lambda: _Survey(corpora, nlp)), nlp)


class _Survey:
    """A first pass: the size of each corpus, and a sample to initialize from.

    The sample is uniform, but for the first document with each label.
    """

    def __init__(self, corpora: Sequence[Corpus], nlp: Language) -> None:
        self.sizes, self.n_tokens, self.warned = [0] * len(corpora), 0, False
        self._tasks = [pipe.task for pipe in partial_pipes(nlp)]
        self._labels: set[tuple] = set()
        drawn: list[tuple[float, int, int, Doc]] = []
        firsts, n_drawn, rng, serial = {}, 0, random.Random(0), count()
        for k, corpus in enumerate(corpora):
            annotated = False
            for doc in progress(_references(corpus, nlp, rng), f"Documents read in {corpus.path}"):
                self.sizes[k] += 1
                self.n_tokens += len(doc)
                number, labels = next(serial), self._labels_of(doc)
                annotated |= bool(labels)
                if not labels <= self._labels:
                    self._labels |= labels
                    firsts[number] = k, doc
                heapq.heappush(drawn, (rng.random(), number, k, doc))
                n_drawn += len(doc) + 1
                while n_drawn > _TOKENS_SAMPLED and len(drawn) > 1:
                    n_drawn -= len(heapq.heappop(drawn)[-1]) + 1
            corpus.check(nlp, annotated)
        chosen = sorted({**{number: (k, doc) for _, number, k, doc in drawn}, **firsts}.items())
        examples = [
            example
            for k, corpus in enumerate(corpora)
            for example in corpus.examples([doc for _, (source, doc) in chosen if source == k], nlp)
        ]
        n_sampled = sum(len(example.reference) for example in examples)
        self.sample = Sample(examples, self.n_tokens / max(n_sampled, 1))
        if n_sampled < self.n_tokens:
            logger.warning(
                "Streaming %s tokens. What is said of their marks below is about a sample of %s.",
                f"{self.n_tokens:,}",
                f"{n_sampled:,}",
            )

    def _labels_of(self, doc: Doc) -> set[tuple]:
        """Having marks at all counts as a label, so that the sample holds some for each task."""
        labels: set[tuple[Task, Any, str]] = set()
        for task in self._tasks:
            if marks := task.marks(doc):
                labels.add((task, None, ""))
                labels.update((task, s, label) for s in task.stages for label in s.labels(marks))
        return labels


class Stream:
    """One epoch, in a new order each time."""

    def __init__(self, corpora: Sequence[Corpus], survey: _Survey, nlp: Language) -> None:
        self._corpora, self._survey, self._nlp = corpora, survey, nlp
        self.n_tokens = survey.n_tokens
        for pipe in partial_pipes(nlp):
            pipe.training_data.sample = survey.sample

    def __iter__(self) -> Iterator[Example]:
        rng = random.Random(random.getrandbits(64))  # spaCy seeds `random`
        sources = [
            zip(count(0.0, 1 / size), self._examples(corpus, rng))
            for corpus, size in zip(self._corpora, self._survey.sizes)
            if size
        ]
        waiting: list[Example] = []
        n_tokens = 0
        for _, example in heapq.merge(*sources, key=itemgetter(0)):  # evenly interleaved
            waiting.append(example)
            n_tokens += len(example.reference) + 1
            while n_tokens > _TOKENS_SHUFFLED:
                leaving = waiting.pop(rng.randrange(len(waiting)))
                n_tokens -= len(leaving.reference) + 1
                yield leaving
        rng.shuffle(waiting)
        yield from waiting

    def batches(self, wanted: int) -> Iterator[list[Example]]:
        """This many, or more if they would be too large."""
        survey, examples = self._survey, iter(self)
        n_examples, needed = sum(survey.sizes), math.ceil(survey.n_tokens / _TOKENS_A_BATCH)
        n_batches = min(max(wanted, needed, 1), n_examples)
        steps = self._nlp.config["training"]["max_steps"]
        if n_batches > wanted and isinstance(steps, int) and steps and not survey.warned:
            survey.warned = True
            logger.warning(
                "This corpus needs %s steps an epoch, so training ends after %.2f epochs. For "
                "more, raise --training.max_steps.",
                f"{n_batches:,}",
                steps / n_batches,
            )
        for start, end in pairwise(n_examples * k // n_batches for k in range(n_batches + 1)):
            with collecting_rarely():
                batch = list(islice(examples, end - start))
            yield batch

    def _examples(self, corpus: Corpus, rng: random.Random) -> Iterator[Example]:
        for example in corpus.examples(_references(corpus, self._nlp, rng), self._nlp):
            example.reference.user_data[STREAMED] = True
            yield example


def _references(corpus: Corpus, nlp: Language, rng: random.Random) -> Iterator[Doc]:
    docs = (doc for block in read_blocks(corpus.path, nlp, rng) for doc in block)
    return corpus.pieces(docs, nlp)
