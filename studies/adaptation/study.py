"""Adapting a segmenter to a new domain from a word list: the first study of Tsuboi et al. 2008."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from spacy.tokens import Doc

from ... import defaults
from ...annotation import Mark
from ...budget.masking import require_complete
from ...budget.questions.occurrences import WordList, ranking, undecided, worth
from ...errors import InputError
from ...formats import blank_pipeline, read_corpus
from ...learning import Batch, Learner
from ...objectives import MarginalLikelihood
from ...structures import Scores
from ...tasks import TASKS
from ...tasks.corpus import StageCorpus, encode_corpus
from ..records import Record
from ..study import RECORD_VERSION, batch_of, new_model

BUDGETS = (2, 5, 10, 20)  # per cent of the pool's words. Each is a round of questions.
METHODS = {
    "sentences": "Whole sentences",
    "random": "Random occurrences",
    "selected": "Selected occurrences",
    "filled": "Selected, the rest filled in",
}
RUNS_A_REPEAT = 2 + len(METHODS) * len(BUDGETS)

_TASK = TASKS["segment"]
_STAGE = _TASK.stages[0]
_STRUCTURE = _STAGE.structure(())
_FEATURES = ["words"]

Marks = list[list[Mark]]


class Adaptation:
    """The target's first half is the pool, and its second half the test set."""

    def __init__(self, source: Path, target: Path) -> None:
        (old, old_gold), (new, new_gold) = _read(source), _read(target)
        half = len(new) // 2
        self.pool, self.gold = new[:half], new_gold[:half]
        self.source, self.test = _batch(old, old_gold), _batch(new[half:], new_gold[half:])
        seen, words = _words(old, old_gold), _words(self.pool, self.gold)
        listed = WordList(set(words).difference(seen))
        if not listed.words:
            raise InputError(
                f"The first half of {target} has no word that {source} lacks, so the word list is "
                "empty. Give a target of several documents, from another domain."
            )
        self._unmarked = encode_corpus(_STAGE, self.pool, [[] for _ in self.pool])
        self._inputs = _batch(self.pool, self.gold).inputs
        self._occurrences = list(listed.occurrences(self._unmarked))
        self._places = {(k, m.start, m.end) for k, own in enumerate(self.gold) for m in own}
        self._judge = _STAGE.judge(_STRUCTURE, self.test.allowed)
        self.sizes = {
            "source": len(seen),
            "pool": len(words),
            "test": sum(map(len, new_gold[half:])),
            "list": len(listed.words),
            "occurrences": len(self._occurrences),
        }

    def repeat(self, repeat: int) -> Iterator[Record]:
        """Every run of one repeat, from training the source model on."""
        rng = np.random.default_rng(repeat)
        base = self._learn([], rng)

        def run(method: str, budget: int, marks: Marks) -> tuple[Learner, Record]:
            learner, said = base, self._said(marks).informative()
            if method != "source":
                said = base.complete(said) if method == "filled" else said
                learner = self._learn([said], rng, base)
            inputs, gold = self.test
            return learner, {
                "version": RECORD_VERSION,
                "method": method,
                "budget": budget,
                "repeat": repeat,
                "words": _count(marks, "word"),
                "looked_at": sum(map(len, marks)),
                "f": self._judge(learner.best(Batch(inputs, gold.unconstrained()))).f,
            }

        unmarked: list[Marks] = [[[] for _ in self.pool] for _ in range(3)]
        sentences, random, selected = unmarked
        yield run("source", 0, sentences)[1]
        yield run("all", 100, self.gold)[1]
        adapted, order = base, rng.permutation(len(self.pool))
        for budget in BUDGETS:
            n_words = math.ceil(self.sizes["pool"] * budget / 100)
            left = n_words
            for doc in order:  # the last sentence is cut to fit
                sentences[doc] = self.gold[doc][:left]
                left -= len(sentences[doc])
            self._ask(random, n_words, None, rng)
            self._ask(selected, n_words, adapted, rng)
            adapted, record = run("selected", budget, selected)
            yield record
            for method, marks in [
                ("sentences", sentences),
                ("random", random),
                ("filled", selected),
            ]:
                yield run(method, budget, marks)[1]

    def _ask(
        self, marks: Marks, n_words: int, learner: Learner | None, rng: np.random.Generator
    ) -> None:
        """Answer from the gold, in the order of `ask`, until `marks` hold that many words."""
        corpus = self._encoded(marks)
        found, worths = undecided(self._occurrences, corpus, marks), None
        if learner:
            marginals = learner.marginals(Batch(self._inputs, corpus.encoded.allowed))
            worths = worth(found, _STRUCTURE, marginals)
        left = n_words - _count(marks, "word")
        for chosen in ranking([each.word for each in found], worths, rng):
            if not left:
                break
            doc, start, end = place = found[chosen][:3]
            marks[doc].append(Mark("word" if place in self._places else "reject", start, end))
            left -= place in self._places

    def _encoded(self, marks: Marks) -> StageCorpus:
        tokens = self._unmarked.tokens
        return StageCorpus(tokens, _STRUCTURE, _STAGE.encode(tokens, marks, _STRUCTURE))

    def _said(self, marks: Marks) -> Batch:
        return Batch(self._inputs, self._encoded(marks).encoded.allowed)

    def _learn(
        self, corpora: Sequence[Batch], rng: np.random.Generator, base: Learner | None = None
    ) -> Learner:
        """As a generated config does: with --base, from its weights and with its corpus."""
        model = new_model(_TASK.name, _FEATURES)
        if base:
            model.from_bytes(base.model.to_bytes())
        else:
            model.start_stage(_STAGE, _STRUCTURE)
        learner = Learner(_STRUCTURE, model, MarginalLikelihood(defaults.L2[_TASK.name]))
        corpus = Batch.join([*corpora, self.source])
        batch_size = math.ceil(len(corpus.allowed.lengths) / defaults.BATCHES_AN_EPOCH)
        learner.fit(corpus, defaults.EPOCHS, batch_size, defaults.DROPOUT, rng)
        return learner


def _read(path: Path) -> tuple[list[Doc], Marks]:
    """The Docs and their words, however the corpus states those."""
    docs = read_corpus(path, blank_pipeline("xx", graphemes=True))
    corpus = encode_corpus(_STAGE, docs, list(map(_TASK.marks, docs)))
    require_complete(_STAGE, corpus, path)
    tokens, _, encoded = corpus
    decoding = _STRUCTURE.decode(Scores(np.zeros(encoded.allowed.mask.shape)), encoded.allowed)
    found = _STAGE.found(tokens, encoded, _STRUCTURE, decoding)
    return docs, [[Mark("word", mark.start, mark.end) for mark in own] for own in found]


def _batch(docs: Sequence[Doc], marks: Marks) -> Batch:
    return batch_of(_TASK.name, _STAGE, encode_corpus(_STAGE, docs, marks))


def _words(docs: Sequence[Doc], marks: Marks) -> list[str]:
    texts = [doc.text for doc in docs]
    return [text[mark.start : mark.end] for text, own in zip(texts, marks) for mark in own]


def _count(marks: Marks, kind: str) -> int:
    return sum(mark.kind == kind for own in marks for mark in own)
