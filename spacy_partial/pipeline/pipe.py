"""The one trainable component. It receives its task, model and objective."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ..annotation import Mark, label_set
from ..annotation.marks import SPAN_TASKS
from ..errors import InputError
from ..gc_tuning import collecting_rarely
from ..learning import Batch, Learner
from ..learning.span_only import assume
from ..models import SparseModel
from ..models.templates import check_templates
from ..objectives import Objective, SpanOnlyLikelihood
from ..structures import Allowed, Scores, Structure
from ..tasks import Comparison, Counts, Encoded, Stage, Task, Tokens, no_annotation
from ..tasks.corpus import in_batches
from ..tasks.features.tokens import annotations_read, require_annotations
from ..tasks.outputs.extensions import register_extensions
from ..tasks.skipped import SkippedMarks
from .examples.gold import by_weight, encode_gold, gold_marks, representative
from .names import has_name, marked_names, with_names
from .neighbours import base_component, earlier_components, entity_labels, labels_set_earlier
from .trials import trials

FORMAT_VERSION = 1

logger = logging.getLogger("spacy")


class PartialPipe(TrainablePipe):
    """`cfg` holds only what is learned, since loading replaces it: labels and sizes, by stage."""

    def __init__(
        self, vocab: Vocab, task: Task, model: Model, objective: Objective, name: str
    ) -> None:
        if not isinstance(model, SparseModel) or not isinstance(objective, Objective):
            raise InputError(
                f"{name} cannot use this model or objective. Give it spacy_partial.Sparse.v1 and "
                "spacy_partial.MarginalLikelihood.v1, as `spacy partial config` does."
            )
        if isinstance(objective, SpanOnlyLikelihood) and task.name not in SPAN_TASKS:
            raise InputError(
                f"The objective of {name} is for chunks and entities. Give it "
                "spacy_partial.MarginalLikelihood.v1."
            )
        register_extensions()
        check_templates(model.templates, task.stages)
        self.vocab, self.task, self.name = vocab, task, name
        self.model: SparseModel = model
        self.objective = objective
        self.cfg: dict[str, Any] = {"version": FORMAT_VERSION, "labels": {}, "corpus_sizes": {}}
        self._reported: set[str] = set()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._labels(self.task.stages[-1]))

    @property
    def label_data(self) -> dict[str, list[str]]:
        return self.cfg["labels"]

    @property
    def required_attributes(self) -> list[str]:
        """The token attributes, such as TAG, that the features read."""
        return annotations_read(c for stage in self.task.stages for c in self.model.columns(stage))

    def add_label(self, label: str) -> int:
        if not isinstance(label, str) or label_set(label) != (label,):
            raise InputError(f"{label!r} is no label. Give a string without | or outer spaces.")
        if label in self.labels:
            return 0
        stage = self.task.stages[-1]
        self._set_labels(stage, {*self.labels, label})
        if stage.name in self.model.heads:
            self.model.widen_stage(stage, stage.structure(self.labels))
        return 1

    @collecting_rarely()
    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Mapping[str, Sequence[str]] | Sequence[str] | None = None,
        base: str | None = None,
    ) -> None:
        """Find the labels, check every example, and start from zero weights or those of `base`."""
        examples = list(get_examples())
        validate_examples(examples, f"{self.name}.initialize")
        examples, scale = representative(examples)
        earlier = earlier_components(nlp, self)
        if any(meta.retokenizes for meta, _ in earlier):  # then we will not see these tokens
            examples = [Example(example.reference, example.reference) for example in examples]
        self.model.heads = {}
        self.model.prepare([example.predicted for example in examples[:10]])
        if base:
            self._take_over(base_component(base, self.task.factory))
        references = [example.reference for example in examples]
        by_doc = [gold_marks(self.task, reference) for reference in references]
        marks = [mark for own in by_doc for mark in own]
        if not marks and not labels and not self.labels:
            raise no_annotation(f"The training data of {self.name}", self.task.name)
        given = labels if isinstance(labels, Mapping) else {self.task.stages[-1].name: labels or ()}
        self.model.rng = np.random.default_rng(np.random.randint(2**31))
        self.cfg["assumed"] = {}
        for stage in self.task.stages:
            known = {*self._labels(stage), *given.get(stage.name, ()), *stage.labels(marks)}
            known |= labels_set_earlier(earlier, stage.corrected_column)
            self._set_labels(stage, known)
            stage.prepare(references, by_doc, entity_labels(earlier))
            start = self.model.widen_stage if base else self.model.start_stage
            start(stage, stage.structure(known))
            self.cfg["corpus_sizes"][stage.name] = 0
            if marks:
                self._survey(stage, examples, scale)
        if scale > 1:  # a sample does not show which names were marked
            self.cfg.pop("names", None)
        elif self.task.name == "ner":
            self.cfg["names"] = with_names(
                self.cfg.get("names", ""), marked_names(references, by_doc)
            )

    def _survey(self, stage: Stage, examples: Sequence[Example], scale: float) -> None:
        """Check the examples, count what they teach, and decide what to assume beyond them."""
        structure, skipped = stage.structure(self._labels(stage)), SkippedMarks()
        batches = in_batches([example.predicted for example in examples])
        parts = [self._gold(stage, examples[batch], skipped) for batch in batches]
        self._report(skipped)
        gold = Allowed.join([encoded.allowed for _, encoded in parts])
        size, assumption = int(gold.lengths[gold.informative()].sum()), None
        if isinstance(self.objective, SpanOnlyLikelihood):
            assumption = assume(self.objective, self.task.name, structure, parts)
        if assumption:
            self.cfg["assumed"][stage.name], message = assumption
            logger.warning("%s: %s", self.name, message)
        elif advice := stage.advice(structure, gold):
            logger.warning("%s: %s", self.name, advice)
        reads_unmarked = self._objective(stage).reads_unmarked
        self.cfg["corpus_sizes"][stage.name] = int(
            scale * (len(gold.mask) if reads_unmarked else size)
        )

    def knows(self, name: str) -> bool | None:
        """Whether an entity with this text was marked in training. None for other tasks."""
        return has_name(self.cfg["names"], name) if "names" in self.cfg else None

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        self._require_training()
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples, skipped = list(examples), SkippedMarks()
        validate_examples(examples, f"{self.name}.update")
        docs = [example.predicted for example in examples]
        self._require_attributes(docs)
        set_dropout_rate(self.model, drop)
        with self.model.reading(docs, is_train=True):
            for stage, (weight, alike) in product(self.task.stages, by_weight(examples).items()):
                tokens, gold = self._gold(stage, alike, skipped)
                if len(gold.anchors):
                    learner = self._learner(stage, self._labels(stage))
                    batch = self._batch(stage, tokens, gold)
                    self._warn_if_unsurveyed(stage, learner.structure, gold.allowed, tokens)
                    losses[self.name] += learner.update(batch, drop, weight)
        self._report(skipped)
        if sgd not in (None, False):
            self.finish_update(sgd)
        return losses

    def predict(self, docs: Iterable[Doc]) -> list[Sequence[Mark]]:
        """What each Doc holds, given the marks on it."""
        docs = list(docs)
        return self._find(docs, [self.task.constraints(doc) for doc in docs], self.task.stages)

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[Sequence[Mark]]) -> list[Doc]:
        """Returns the Docs, which for a segmenter are new ones."""
        return [self.task.write(doc, own) for doc, own in zip(docs, found)]

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]), doc)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        batches, take = minibatch(stream, batch_size), collecting_rarely()(next)
        while docs := take(batches, None):  # which is when spaCy makes the Docs
            try:
                with collecting_rarely():
                    processed = self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from processed

    def complete(self, docs: Sequence[Doc], given: Sequence[Sequence[Mark]]) -> list[Doc]:
        """Process the Docs under these marks, in place of their own."""
        return self.set_annotations(docs, self._find(docs, given, self.task.stages))

    def beliefs(
        self, docs: Sequence[Doc], stage: Stage, marks: Sequence[Sequence[Mark]]
    ) -> tuple[Tokens, Encoded, Structure, Scores]:
        """The model's scores for a stage's variables, and what these marks allow them."""
        self._require_training()
        self._require_attributes(docs)
        tokens, learner = stage.tokens(docs), self._learner_for(stage, marks)
        encoded = stage.encode(tokens, marks, learner.structure)
        with self.model.reading(docs, is_train=False):
            scores = learner.scores(self._batch(stage, tokens, encoded).inputs)
        return tokens, encoded, learner.structure, scores

    @collecting_rarely()
    def count(self, examples: Iterable[Example]) -> dict[Comparison, Counts]:
        """Compare the predicted Docs with what the references decide."""
        totals = dict.fromkeys(self.task.comparisons, Counts())
        for comparison, *compared in self.trials(examples):
            totals[comparison] += comparison.compare(*compared)
        return totals

    def trials(self, examples: Iterable[Example]) -> Iterator[tuple]:
        return trials(self.task, examples, self._find, self._labels)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, float]:
        scores: dict[str, float] = {}
        for comparison, counts in self.count(examples).items():
            scores.update(counts.scores(comparison.name))
            if self.task.name in SPAN_TASKS:
                scores[f"{comparison.name}_merit"] = counts.merit
        return scores

    def _find(
        self, docs: Sequence[Doc], given: Sequence[Sequence[Mark]], stages: Sequence[Stage]
    ) -> list[Sequence[Mark]]:
        self._require_training()
        self._require_attributes(docs)
        found: list[Sequence[Mark]] = [[] for _ in docs]
        skipped = SkippedMarks()
        for batch in in_batches(docs):
            tokens = stages[0].tokens(docs[batch])
            with self.model.reading(tokens.docs, is_train=False):
                for stage in stages:
                    marks = [[*own, *earlier] for own, earlier in zip(given[batch], found[batch])]
                    learner = self._learner_for(stage, marks)
                    encoded = stage.encode(tokens, marks, learner.structure)
                    skipped.add(encoded.skipped, tokens.docs)
                    if not len(encoded.anchors):
                        continue
                    decoding = learner.decode(self._batch(stage, tokens, encoded))
                    new = stage.found(tokens, encoded, learner.structure, decoding)
                    found[batch] = [
                        [*old, *own] if old else own for old, own in zip(found[batch], new)
                    ]
        self._report(skipped)
        return found

    def _take_over(self, other: "PartialPipe") -> None:
        other._require_training()
        self.model.take_over(other.model)
        self.cfg.update({"names": other.cfg["names"]} if "names" in other.cfg else {})
        for stage in self.task.stages:
            self._set_labels(stage, {*self._labels(stage), *other._labels(stage)})

    def _labels(self, stage: Stage) -> list[str]:
        return self.cfg["labels"].get(stage.name, [])

    def _set_labels(self, stage: Stage, labels: Iterable[str]) -> None:
        self.cfg["labels"][stage.name] = stage.vocabulary(labels)

    def _learner(self, stage: Stage, labels: Iterable[str]) -> Learner:
        corpus_size = self.cfg["corpus_sizes"][stage.name]
        return Learner(stage.structure(labels), self.model, self._objective(stage), corpus_size)

    def _objective(self, stage: Stage) -> Objective:
        assumed = self.cfg.get("assumed", {}).get(stage.name)
        if assumed and isinstance(self.objective, SpanOnlyLikelihood):
            return self.objective.assuming(assumed)
        return self.objective

    def _learner_for(self, stage: Stage, marks: Sequence[Sequence[Mark]]) -> Learner:
        """One whose structure also has the labels that only these marks name."""
        labels = stage.labels(mark for own in marks for mark in own)
        return self._learner(stage, labels.union(self._labels(stage)))

    def _gold(
        self, stage: Stage, examples: Sequence[Example], skipped: SkippedMarks
    ) -> tuple[Tokens, Encoded]:
        tokens = stage.tokens([example.predicted for example in examples])
        return tokens, encode_gold(self.task, stage, self._labels(stage), examples, tokens, skipped)

    def _batch(self, stage: Stage, tokens: Tokens, encoded: Encoded) -> Batch:
        return Batch(self.model.inputs(stage, tokens, encoded), encoded.allowed)

    def _report(self, skipped: SkippedMarks) -> None:
        """Each reason once, so that a training loop does not repeat it at every step."""
        for reason, message in zip(skipped.counts, skipped.messages()):
            if reason not in self._reported:
                self._reported.add(reason)
                logger.warning("%s: %s", self.name, message)

    def _warn_if_unsurveyed(
        self, stage: Stage, structure: Structure, gold: Allowed, tokens: Tokens
    ) -> None:
        surveyed = self.cfg["corpus_sizes"][stage.name] or stage.name in self._reported
        if not surveyed and stage.assumption(structure, gold, [tokens]):
            self._reported.add(stage.name)
            logger.warning(
                "%s: these marks are on spans only, and nlp.initialize saw none, so the model may "
                "learn to put every token in a span. Call nlp.initialize(lambda: examples).",
                self.name,
            )

    def _require_training(self) -> None:
        if self.cfg["version"] > FORMAT_VERSION:
            raise InputError(f"{self.name} was saved by a later release. Upgrade spacy_partial.")
        if not self.model.heads:
            raise InputError(
                f"{self.name} is not trained. Run `spacy partial config config.cfg --task "
                f"{self.task.name}` and `spacy train config.cfg`, then load the result with "
                "spacy.load. In Python, call nlp.initialize(lambda: examples) and then nlp.update."
            )

    def _require_attributes(self, docs: Sequence[Doc]) -> None:
        remedy = (
            f"Put a component that sets it before {self.name} (for training, in "
            'annotating_components too), pass Docs that have it, or use templates = ["words"].'
        )
        require_annotations(docs, self.required_attributes, remedy)
