"""Pairing what a component predicted with the gold, for each of its task's comparisons."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from spacy.tokens import Doc
from spacy.training import Example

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

    To score a later stage on gold inputs, predict again from there.
    """
    task = data.task
    examples = [example for example in examples if len(example.reference)]
    for batch in in_batches([example.reference for example in examples]):
        docs = [example.predicted for example in examples[batch]]
        references = [example.reference for example in examples[batch]]
        gold = [[m for m in data.marks(doc) if not is_unlikely(m)] for doc in references]
        found = {}
        for first in {comparison.first_stage for comparison in task.comparisons}:
            if first:
                asked = [task.given(marked, first) for marked in gold]
                given = list(map(carry, asked, references, docs))
                marks = find(docs, given, task.stages[first:])
            else:
                marks = list(map(task.output, docs))
            found[first] = list(map(carry, marks, docs, references))
        for comparison in task.comparisons:
            predicted, labels = found[comparison.first_stage], labels_of(comparison.stage)
            yield comparison, references, gold, predicted, labels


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
            f"The marks that score it are on spans only, so {name}_f is a lower bound: it "
            "counts every unmarked prediction as wrong. For the real F1 and precision, annotate "
            "some dev texts completely.",
        )
    return {**scores, f"{name}_merit": counts.merit}
