"""The corpus reader for `spacy train`: it reads once, and keeps the examples."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ...annotation.origin import copy_origin
from ...errors import InputError
from ...features.tokens import require_annotations
from ...formats import read_corpus
from ...formats.corpus import corpus_files
from ...gc_tuning import collecting_rarely
from ...tasks import get_task, no_annotation
from ..components import attributes_from_corpus, partial_pipes
from ..route import with_given_tokens
from .gold import WEIGHT
from .pieces import divide

_Result = TypeVar("_Result")

logger = logging.getLogger("spacy")


@dataclass(frozen=True)
class Corpus:
    """Gives examples whose predicted side has no marks (docs/reference/training.md)."""

    path: Path
    max_length: int = 0
    retokenize: bool = False
    gold_tokens: bool = False
    weight: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < self.weight < math.inf:
            raise InputError(f"{self.path} has the weight {self.weight}. Give a positive number.")

    def __call__(self, nlp: Language) -> list[Example]:
        return list(kept(nlp, self, lambda: self._read(nlp)))

    def pieces(self, references: Iterable[Doc], nlp: Language) -> Iterator[Doc]:
        tasks = [pipe.task for pipe in partial_pipes(nlp)]
        trainable = [pipe for _, pipe in nlp.components if getattr(pipe, "is_trainable", False)]
        # Pieces keep one task's marks each, but not whatever else another component may need.
        divides = self.max_length and len(trainable) == len({task.name for task in tasks})
        built_on = (get_task(name) for task in tasks for name in task.builds_on)
        tasks = list({task.name: task for task in (*built_on, *tasks)}.values())
        for doc in references:
            yield from divide(doc, tasks, self.max_length) if divides else [doc]

    def examples(self, references: Iterable[Doc], nlp: Language) -> Iterator[Example]:
        given = attributes_from_corpus(nlp)
        remedy = 'Convert a file with that column, or train with templates = ["words"].'
        segments = any(pipe.task.retokenizes for pipe in partial_pipes(nlp))
        for number, reference in enumerate(references):
            require_annotations([reference], given, remedy)
            keep_tokens = self.gold_tokens or reference.has_unknown_spaces
            if given or (keep_tokens and not (self.retokenize and number % 2) and not segments):
                predicted = with_given_tokens(reference, given)
            else:
                predicted = nlp.tokenizer(reference.text)
            if len(reference):  # `nlp.evaluate` tokenizes the text again, only to time that
                nlp.max_length = max(nlp.max_length, reference[:].end_char + 1)
            reference.user_data[WEIGHT] = self.weight
            copy_origin(reference, predicted)
            yield Example(predicted, reference)

    def check(self, nlp: Language, annotated: bool) -> None:
        """What there is to say about the corpus as a whole."""
        tasks = [pipe.task.name for pipe in partial_pipes(nlp)]
        if tasks and not annotated:
            raise no_annotation(self.path, " or ".join(tasks))
        if given := attributes_from_corpus(nlp):
            logger.warning(
                "%s: nothing in the pipeline sets %s, so the corpus supplies it. Scores are not "
                "for raw text.",
                self.path,
                " or ".join(given),
            )

    def _read(self, nlp: Language) -> list[Example]:
        references, pipes = read_corpus(self.path, nlp), partial_pipes(nlp)
        annotated = any(pipe.task.marks(doc) for doc in references for pipe in pipes)
        examples = (
            list(self.examples(self.pieces(references, nlp), nlp)) if annotated or not pipes else []
        )
        self.check(nlp, annotated)
        return examples


def kept(nlp: Language, key: Corpus | tuple[Corpus, ...], read: Callable[[], _Result]) -> _Result:
    """What `read` made of these corpora, while their files stay as they are."""
    corpora = key if isinstance(key, tuple) else (key,)
    files = [(file, file.stat()) for corpus in corpora for file in corpus_files(corpus.path)]
    state = [(file, stat.st_mtime_ns, stat.st_size) for file, stat in files]
    known = next((pipe.training_data.corpora for pipe in partial_pipes(nlp)), {})
    if key not in known or known[key][0] != state:
        with collecting_rarely():
            known[key] = state, read()
    return known[key][1]
