"""Pairing what a component predicted with the gold, for each of its task's comparisons."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from spacy.tokens import Doc
from spacy.training import Example

from ..annotation import Mark
from ..stages import Comparison, Counts, MarksByDoc, Stage
from ..stages.corpus import in_batches
from ..stages.weighing import is_unlikely
from .examples.alignment import carry
from .examples.gold import TrainingData

Find = Callable[[Sequence[Doc], MarksByDoc, Sequence[Stage]], MarksByDoc]


def pairings(
    data: TrainingData,
    examples: Iterable[Example],
    find: Find,
    labels_of: Callable[[Stage], list[str]],
) -> Iterator[tuple]:
    """Each comparison and what it compares, a batch at a time.

    To score a later stage on gold inputs, predict again from there. Likewise where no component
    has found what the task builds on.
    """
    task = data.task
    examples = [example for example in examples if len(example.reference)]
    # As errors, these would make the model that has forgotten them the best.
    unscored = data.unscored(example.reference for example in examples)
    for batch in in_batches([example.reference for example in examples]):
        docs = [example.predicted for example in examples[batch]]
        references = [example.reference for example in examples[batch]]
        gold = [
            [mark for mark in data.marks(doc) if not is_unlikely(mark)] + task.context(doc)
            for doc in references
        ]
        found = {}
        for start in {(each.first_stage, each.in_context) for each in task.comparisons}:
            marks: list[Sequence[Mark]] = [task.output(doc) + task.context(doc) for doc in docs]
            if again := [k for k, doc in enumerate(docs) if any(start) or task.lacks_context(doc)]:
                given = [
                    carry(task.given(gold[k], start[0]), references[k], docs[k]) for k in again
                ]
                for k, anew in zip(
                    again, find([docs[k] for k in again], given, task.stages[start[0] :])
                ):
                    marks[k] = anew
            if unscored:
                marks = [[m for m in each if unscored.isdisjoint(m.labels)] for each in marks]
            found[start] = list(map(carry, marks, docs, references))
        for each in task.comparisons:
            predicted = found[each.first_stage, each.in_context]
            yield each, references, gold, predicted, labels_of(each.stage)


def training_scores(
    comparison: Comparison, counts: Counts, warn: Callable[[str, str], None]
) -> dict[str, float]:
    """spaCy's table must have a number for F1, even where marks on spans refute no prediction.

    Counting only the judged ones would give 100 to a model that tags everything.
    """
    name = comparison.name
    scores = counts.scores(name)
    if not comparison.has_merit:
        return scores
    if counts.on_spans_only:
        scores[f"{name}_f"] = replace(counts, wrong=counts.predicted - counts.right).f
        warn(
            name,
            f"The marks in the dev set are positive-only, so {name}_f is a lower bound: it "
            f"counts every unmarked prediction as wrong. {name}_merit, which allows for missing "
            "marks, chooses the best model. To measure F1, annotate some texts completely.",
        )
    return {**scores, f"{name}_merit": counts.merit}
