"""Combine, train on and review the corpora of `studies.noisy_corpora`, and print the scores.

Gold is used for scoring, and for a script that answers questions in a person's place.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from spacy.tokens import Doc

from spacy_partial import Mark
from spacy_partial.annotation.makers import by_maker
from spacy_partial.annotation.questions import Answer, Question, marks_of
from spacy_partial.errors import exiting_plainly
from spacy_partial.formats import blank_pipeline, read_corpus
from spacy_partial.learning import fit
from spacy_partial.pipeline.consensus import Verdicts, consensus, judge
from spacy_partial.pipeline.trials import text_trials
from spacy_partial.stages import MarksByDoc
from spacy_partial.stages.weighing import weighed
from spacy_partial.tasks import get_task
from spacy_partial.workflows.combining.reliability import reliability
from spacy_partial.workflows.combining.review import review_questions

from .component import Component

TASK = get_task("ner")
N_ANSWERS = 300


def spans(marks: MarksByDoc) -> set[tuple]:
    return {(k, *m[1:4]) for k, given in enumerate(marks) for m in given if m.kind == "span"}


def f1(marks: MarksByDoc, gold: MarksByDoc) -> float:
    ours, theirs = spans(marks), spans(gold)
    return 200 * len(ours & theirs) / (len(ours) + len(theirs))


def only(name: str, marks: MarksByDoc) -> list[list[Mark]]:
    return [by_maker(given).get(name, []) for given in marks]


class Corpus:
    """One folder, and the kind of model that is trained on it."""

    def __init__(self, folder: Path, model: str, seeds: Sequence[int], encoder: bool) -> None:
        self.folder, self.model, self.seeds, self.encoder = folder, model, seeds, encoder
        self.docs = self._read("sources")
        self.marks = list(map(TASK.marks, self.docs))
        self.gold = list(map(TASK.marks, self._read("gold")))
        self.labels = sorted(TASK.stages[0].labels(chain.from_iterable(self.marks)))

    def _read(self, name: str) -> list[Doc]:
        return read_corpus(self.folder / f"{name}.spacy", blank_pipeline("en"))

    @cached_property
    def component(self) -> Component:
        return Component(TASK, "en", self.labels, self.docs, self.model)

    @cached_property
    def test(self) -> list[Doc]:
        return self._read("test")

    def text_model(self, *arguments: object) -> tuple:
        """The sparse model, as in `combine`, or with `encoder` the one that is trained."""
        model = self.component.recipe.model if self.encoder else None
        return text_trials(TASK, "en", model, *arguments)  # type: ignore[arg-type]

    def judged(self, marks: MarksByDoc, vote: bool = False) -> list[Verdicts]:
        return judge(TASK, self.docs, marks, None if vote else self.text_model)

    def combined(self, marks: MarksByDoc, vote: bool = False) -> list[list[Mark]]:
        return consensus(marks, self.judged(marks, vote))

    def trained(self, marks: MarksByDoc) -> str:
        """The test F1 of a model that learns from these marks: the mean, and each seed's."""
        component, scores = self.component, []
        problem = component.problem(self.docs, list(map(weighed, marks)))
        test = component.problem(self.test, list(map(TASK.marks, self.test)))
        for seed in self.seeds:
            learner = fit(problem, component.recipe, np.random.default_rng(seed))
            counts = component.stage.scorer(test)(learner.best(test.unconstrained()))
            scores.append(100 * counts.scores("ents")["ents_f"])
        return f"{np.mean(scores):.1f} ({' '.join(f'{score:.1f}' for score in scores)})"

    def outcome(self, marks: MarksByDoc) -> str:
        combined = self.combined(marks)
        return f"{self.trained(combined)}, from a consensus with F1 {f1(combined, self.gold):.1f}"


def consensus_scores(corpus: Corpus) -> Iterator[str]:
    """The F1 of each method on the training text, and how well it ranks the sources."""
    yield f"vote: {f1(corpus.combined(corpus.marks, vote=True), corpus.gold):.1f}"
    verdicts = corpus.judged(corpus.marks)
    yield f"model: {f1(consensus(corpus.marks, verdicts), corpus.gold):.1f}"
    estimates = {
        name: each["precision"] for name, each in reliability(verdicts[0], corpus.marks).items()
    }
    if len(estimates) > 2:
        gold = spans(corpus.gold)
        true = [
            len(found & gold) / len(found)
            for found in (spans(only(n, corpus.marks)) for n in estimates)
        ]
        yield f"rank correlation of precisions: {spearmanr(true, list(estimates.values()))[0]:.2f}"


def robustness(corpus: Corpus) -> Iterator[str]:
    """With a source that marks words at random, and with three copies of the worst source."""
    rng = np.random.default_rng(0)
    rate = len(spans(corpus.gold)) / sum(map(len, corpus.docs))
    with_random = []
    for doc, given in zip(corpus.docs, corpus.marks):
        words = [token for token in doc if rng.random() < rate]
        guesses = [
            Mark("span", t.idx, t.idx + len(t), (str(rng.choice(corpus.labels)),)) for t in words
        ]
        guesses.append(Mark("complete", 0, doc[:].end_char))
        with_random.append([*given, *(mark._replace(by="random") for mark in guesses)])
    yield f"with a random source: {f1(corpus.combined(with_random), corpus.gold):.1f}"

    def merit(name: str) -> float:
        said = only(name, corpus.marks)
        return f1(said, [gold if given else [] for given, gold in zip(said, corpus.gold)])

    worst = min(sorted({str(mark.by) for mark in chain.from_iterable(corpus.marks)}), key=merit)
    with_copies = [
        [*given, *(mark._replace(by=f"copy{k}") for k in range(3) for mark in said)]
        for given, said in zip(corpus.marks, only(worst, corpus.marks))
    ]
    yield f"with three copies of {worst}: {f1(corpus.combined(with_copies), corpus.gold):.1f}"


def training(corpus: Corpus) -> Iterator[str]:
    """The test F1 after training on each method's consensus. The vote is taken for true."""
    voted = corpus.combined(corpus.marks, vote=True)
    voted = [[mark._replace(probability=None) for mark in given] for given in voted]
    yield f"on the vote: {corpus.trained(voted)}"
    yield f"on the consensus: {corpus.outcome(corpus.marks)}"


def spoiled(corpus: Corpus, rng: np.random.Generator) -> list[list[Mark]]:
    """The gold, with a mistake for one mark in ten: a label, an edge or a spurious span."""
    marks = [list(given) for given in corpus.gold]
    places = [(k, mark) for k, given in enumerate(marks) for mark in given if mark.kind == "span"]
    n_made = 0
    for k, mark in (places[number] for number in rng.permutation(len(places))):
        taken = [m for m in marks[k] if m.kind == "span"]
        words = [(t.idx, t.idx + len(t)) for t in corpus.docs[k]]
        free = [(a, b) for a, b in words if all(b <= m.start or m.end <= a for m in taken)]
        inside = [(a, b) for a, b in words if mark.start <= a < mark.end]
        edges = [
            (min(a, mark.start), max(b, mark.end))
            for a, b in free
            if 1 in (mark.start - b, a - mark.end)
        ]
        edges += [(inside[1][0], mark.end), (mark.start, inside[-2][1])] if inside[1:] else []
        options = [
            [mark._replace(labels=(label,)) for label in corpus.labels if (label,) != mark.labels],
            [mark._replace(start=a, end=b) for a, b in edges],
            [mark._replace(start=a, end=b) for a, b in free],
        ][n_made % 3]
        if options and n_made < len(places) / 10:
            if n_made % 3 < 2:
                marks[k].remove(mark)
            marks[k].append(options[rng.integers(len(options))])
            n_made += 1
    return marks


def review(corpus: Corpus) -> Iterator[str]:
    """How many of the first 100 questions are about a mark that was made wrong."""
    for seed in corpus.seeds:
        marks = spoiled(corpus, np.random.default_rng(seed))
        wrong = spans(marks) - spans(corpus.gold)
        asked = review_questions(TASK, corpus.docs, marks, corpus.text_model, 100)
        hits = sum((q.doc, q.start, q.end, (q.proposal,)) in wrong for q, _ in asked)
        yield f"seed {seed}: {hits} of {len(asked)} questions find one of {len(wrong)} mistakes"


def answer(question: Question, gold: Sequence[Mark]) -> list[Mark]:
    """The first gold span that the question touches, or else none."""
    for mark in gold:
        if mark.kind == "span" and mark.start < question.end and question.start < mark.end:
            return marks_of(question, Answer(labels=mark.labels, spans=(mark[1:3],)))
    return marks_of(question, Answer("none"))


def budget(corpus: Corpus) -> Iterator[str]:
    """From the first source's marks: answers to a review, or as long spent on whole sentences."""
    effort, docs = TASK.effort, corpus.docs
    marks = only(str(corpus.marks[0][0].by), corpus.marks)
    yield f"no checks: {corpus.outcome(marks)}"
    reviewed, seconds = [list(given) for given in marks], 0.0
    for question, _ in review_questions(TASK, docs, marks, corpus.text_model, N_ANSWERS):
        reviewed[question.doc] += answer(question, corpus.gold[question.doc])
        shown = docs[question.doc].char_span(*question.context) or ()
        seconds += effort.label_seconds + effort.token_seconds * len(shown)
    yield f"{N_ANSWERS} answers in {seconds / 60:.0f} minutes: {corpus.outcome(reviewed)}"
    fresh: list[list[Mark]] = [[] for _ in docs]
    for k in np.random.default_rng(0).permutation(len(docs)):
        seconds -= effort.token_seconds * len(docs[k]) + effort.label_seconds * len(
            spans([corpus.gold[k]])
        )
        fresh[k] = corpus.gold[k] if seconds >= 0 else []
    yield f"{sum(map(bool, fresh))} whole sentences alone: {corpus.trained(fresh)}"
    yield f"those beside the source: {corpus.outcome([[*a, *b] for a, b in zip(marks, fresh)])}"


PARTS: dict[str, Callable[[Corpus], Iterator[str]]] = {
    "consensus": consensus_scores,
    "robustness": robustness,
    "training": training,
    "review": review,
    "budget": budget,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="one that studies.noisy_corpora made")
    parser.add_argument("parts", nargs="+", choices=list(PARTS))
    parser.add_argument("--model", default="sparse", choices=["sparse", "frozen"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--encoder", action="store_true", help="the frozen model combines too")
    arguments = parser.parse_args()
    corpus = Corpus(arguments.folder, arguments.model, arguments.seeds, arguments.encoder)
    for part in arguments.parts:
        for line in PARTS[part](corpus):
            print(f"{arguments.folder.name}, {arguments.model}, {line}", flush=True)


if __name__ == "__main__":
    with exiting_plainly():
        main()
