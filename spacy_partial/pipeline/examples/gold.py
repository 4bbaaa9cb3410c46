"""Encoding what examples say, once for those whose references cannot change."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from spacy.tokens import Doc
from spacy.training import Example

from ...annotation import Mark, describe_document, set_origin
from ...annotation.origin import origin_of
from ...errors import InputError, listing
from ...tasks import Encoded, Stage, Task, Tokens
from ...tasks.skipped import SkippedMarks
from .alignment import carry

# spaCy copies the predicted Doc at every step but shares the reference. A user may add marks to
# their own Docs between steps, so only those of our corpus reader are remembered.
_MEMOS: WeakKeyDictionary[Doc, dict[Any, Any]] = WeakKeyDictionary()


def freeze(reference: Doc, weight: float) -> None:
    """Promise that this Doc's annotation will not change, and say how much its loss counts."""
    _MEMOS[reference] = {"weight": weight}


class Sample(NamedTuple):
    """`scale`: how many times larger the corpus is."""

    examples: list[Example]
    scale: float = 1.0


def stands_for(reference: Doc, sample: Sample) -> None:
    _MEMOS[reference]["sample"] = sample


def representative(examples: list[Example]) -> Sample:
    """What to initialize from. Of a streamed corpus, spaCy passes only the first 100 examples."""
    memo = _MEMOS.get(examples[0].reference, {}) if examples else {}
    return memo.get("sample") or Sample(examples)


def gold_marks(task: Task, reference: Doc) -> Sequence[Mark]:
    memo = _MEMOS.get(reference, {})
    if task not in memo:
        memo[task] = task.marks(reference)
    return memo[task]


def by_weight(examples: Sequence[Example]) -> dict[float, list[Example]]:
    groups = defaultdict(list)
    for example in examples:
        groups[_MEMOS.get(example.reference, {}).get("weight", 1.0)].append(example)
    return groups


def encode_gold(
    task: Task,
    stage: Stage,
    labels: Sequence[str],
    examples: Sequence[Example],
    tokens: Tokens,
    skipped: SkippedMarks,
) -> Encoded:
    """What the references say about `tokens`, which are those of the predicted Docs."""
    structure = stage.structure(labels)
    labels = tuple(labels)
    keys = [(stage, labels, tokens.fingerprint(doc)) for doc in range(len(examples))]
    parts = [_MEMOS.get(eg.reference, {}).get(key) for eg, key in zip(examples, keys)]
    missing = [doc for doc, part in enumerate(parts) if part is None]
    if missing:
        new = [examples[doc] for doc in missing]
        marks = [carry(gold_marks(task, eg.reference), eg.reference, eg.predicted) for eg in new]
        for example, own in zip(new, marks):
            set_origin(example.predicted, origin_of(example.reference))
            if unknown := stage.labels(own).difference(labels):
                raise InputError(
                    f"{describe_document(example.reference)} has the new label "
                    f"{listing(sorted(unknown))}. Pass every training example to nlp.initialize, "
                    "or call the component's add_label first."
                )
        own_tokens = (
            tokens if len(new) == len(examples) else stage.tokens([eg.predicted for eg in new])
        )
        encoded = stage.encode_gold(own_tokens, marks, structure)
        skipped.add(encoded.skipped, own_tokens.docs)
        for doc, part in zip(missing, encoded.split(own_tokens)):
            parts[doc] = _MEMOS.get(examples[doc].reference, {})[keys[doc]] = part
    return Encoded.join([part for part in parts if part], tokens)
