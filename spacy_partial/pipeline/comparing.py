"""Pairing what a component predicted with the gold, for each of its task's comparisons."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from spacy.tokens import Doc
from spacy.training import Example

from ..stages import MarksByDoc, Stage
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
