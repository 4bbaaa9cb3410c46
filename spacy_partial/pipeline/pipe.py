"""The one trainable component. It receives its task, model and objective."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, product
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ..annotation import Mark, label_set
from ..errors import InputError
from ..features.columns import check_templates
from ..features.tokens import Tokens, require_annotations
from ..gc_tuning import collecting_rarely
from ..learning import Learner
from ..learning.span_only import assume
from ..models import SparseModel
from ..models.embedding import Embedding
from ..objectives import Objective, SpanOnlyLikelihood
from ..problems import Problem
from ..stages import Comparison, Counts, MarksByDoc, Stage
from ..stages.corpus import in_batches
from ..stages.skipped import SkippedMarks
from ..structures import Scores
from ..tasks import Task, no_annotation
from ..tasks.outputs import define_extensions, register_extensions
from .adapting import favouring_settled, keep_unnamed_labels, known_words, without_marked
from .comparing import pairings, training_scores
from .examples.gold import TrainingData, by_weight
from .names import has_name, marked_names, with_names
from .neighbours import base_component, earlier_components, labels_assigned
from .route import attributes_read, unmarked_problem, with_inputs
from .saving import FORMAT_VERSION, SavedPipe, declare_requirements
from .trials import rate_trials, text_trials

logger = logging.getLogger("spacy")


class PartialPipe(SavedPipe):
    """`cfg` holds only what is learned, since loading replaces it: labels and sizes, by stage."""

    def __init__(
        self,
        vocab: Vocab,
        task: Task,
        model: Model,
        objective: Objective,
        name: str,
        scorer: Callable | None = None,
    ) -> None:
        if not isinstance(model, SparseModel) or not isinstance(objective, Objective):
            raise InputError(
                f"{name} cannot use this model or objective. Give it spacy_partial.Sparse.v1 and "
                "spacy_partial.MarginalLikelihood.v1, as `spacy partial config` does."
            )
        if isinstance(objective, SpanOnlyLikelihood) and not task.is_search:
            raise InputError(
                f"The objective of {name} is for spans and relations. Give it "
                "spacy_partial.MarginalLikelihood.v1."
            )
        register_extensions()
        features = [stage.features for stage in task.stages]
        check_templates(model.templates, features, task.stages[-1].findings)
        self.vocab, self.task, self.name = vocab, task, name
        self.model: SparseModel = model
        self.objective, self.scorer = objective, scorer
        self.cfg: dict[str, Any] = {"version": FORMAT_VERSION, "labels": {}, "corpus_sizes": {}}
        model.problem_of = partial(unmarked_problem, task.stages[0], self.cfg)
        self.training_data = TrainingData(task)
        self._n_earlier_strings = len(vocab.strings)  # before any corpus of ours adds to them
        self._reported: set[str] = set()

    @property
    def labels(self) -> tuple[str, ...]:
        """Those of the task's last stage."""
        return tuple(self._labels(self.task.stages[-1]))

    @property
    def label_data(self) -> dict[str, list[str]]:
        return self.cfg["labels"]

    @property
    def required_attributes(self) -> list[str]:
        """The token attributes, such as TAG, that the features read."""
        read = (attributes_read(stage, self.model) for stage in self.task.stages)
        return list(dict.fromkeys(chain.from_iterable(read)))

    def add_label(self, label: str) -> int:
        """Make room for a label, and keep what was learned. Returns 1 if it is new, or else 0."""
        if not isinstance(label, str) or label_set(label) != (label,):
            raise InputError(f"{label!r} is no label. Give a string without | or outer spaces.")
        if label in self.labels:
            return 0
        stage = self.task.stages[-1]
        self._set_labels(stage, {*self.labels, label})
        if stage.name in self.model.heads:
            self._start(stage)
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
        examples, scale = self.training_data.representative(examples)
        earlier = earlier_components(nlp, self)
        if any(meta.retokenizes for meta, _ in earlier):  # then we will not see these tokens
            examples = [Example(example.reference, example.reference) for example in examples]
        self.model.prepare([example.predicted for example in examples[:10]])
        if self.task.stages[-1].features.correction:
            self.cfg["settled"] = known_words(self.vocab, 0 if base else self._n_earlier_strings)
        if base:
            self._take_over(base_component(base, self.task.factory))
        if nlp:
            declare_requirements(nlp, self.model.requirements)
        self.model.read_ahead([example.predicted for example in examples])
        references = [example.reference for example in examples]
        text_model = partial(text_trials, self.task, self.vocab.lang, self.model)
        if combined := self.training_data.combine(references, text_model):
            logger.warning("%s: %s", self.name, combined)
        by_doc = list(map(self.training_data.marks, references))
        marks = list(chain.from_iterable(by_doc))
        if not marks and not labels and not self.labels:
            raise no_annotation(f"The training data of {self.name}", self.task.name)
        given = labels if isinstance(labels, Mapping) else {self.task.stages[-1].name: labels or ()}
        self.model.rng = np.random.default_rng(np.random.randint(2**31))
        self.cfg["assumed"] = {}
        if "settled" in self.cfg:
            self.cfg["settled"] = without_marked(self.cfg["settled"], references, by_doc)
        if base and (warning := keep_unnamed_labels(self.training_data, self.labels, marks)):
            logger.warning("%s: %s", self.name, warning)
        added = self.task.prepare(references, by_doc, partial(labels_assigned, earlier))
        observed = self.cfg.get("observed", {})
        if marks and (observed := self.task.observe(references, by_doc, observed if base else {})):
            self.cfg["observed"] = observed
        self._loaded()
        for stage in self.task.stages:
            known = {*self._labels(stage), *given.get(stage.name, ()), *stage.labels(marks)}
            self._set_labels(stage, known | added if stage is self.task.stages[-1] else known)
            self._start(stage)
            self.cfg["corpus_sizes"][stage.name] = 0
            if marks:
                self._survey(stage, examples, scale, nlp)
        if scale > 1:  # a sample does not show which names were marked
            self.cfg.pop("names", None)
        elif self.task.remembers_names:
            self.cfg["names"] = with_names(
                self.cfg.get("names", ""), marked_names(references, by_doc)
            )

    def _survey(
        self, stage: Stage, examples: Sequence[Example], scale: float, nlp: Language | None
    ) -> None:
        """Check the examples, count what they teach, and decide what to assume beyond them."""
        batches, skipped = in_batches([example.predicted for example in examples]), SkippedMarks()
        parts = [self._gold(stage, examples[batch], skipped) for batch in batches]
        self._report(skipped)
        gold, assumption = Problem.join([problem for _, problem in parts]), None
        if isinstance(self.objective, SpanOnlyLikelihood):
            trials = partial(rate_trials, self.task, stage, parts, self.model, nlp, self.vocab.lang)
            assumption = assume(self.objective, gold, trials)
        if assumption:
            self.cfg["assumed"][stage.name], message = assumption
            logger.warning("%s: %s", self.name, message)
        elif advice := stage.advice(gold):
            logger.warning("%s: %s", self.name, advice)
        size = len(self._learner(stage).instructive(gold))
        self.cfg["corpus_sizes"][stage.name] = int(scale * size)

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
        """Learn from a batch of examples, whose references hold marks or ordinary gold."""
        self._require_training()
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        examples, skipped = list(examples), SkippedMarks()
        validate_examples(examples, f"{self.name}.update")
        docs = [example.predicted for example in examples]
        self._require_attributes(docs)
        set_dropout_rate(self.model, drop)
        embedding = self.model.embed(docs, is_train=True)
        for stage, (weight, indices) in product(self.task.stages, by_weight(examples).items()):
            tokens, gold = self._gold(stage, [examples[k] for k in indices], skipped)
            if len(gold):
                self._warn_if_unsurveyed(stage, gold)
                gold = with_inputs(gold, stage, tokens, self.model)
                gold = embedding.attach(gold, indices) if embedding else gold
                losses[self.name] += self._learner(stage).update(gold, drop, weight)
        if embedding:
            embedding.backprop()
        self._report(skipped)
        if sgd not in (None, False):
            self.finish_update(sgd)
        return losses

    def predict(self, docs: Iterable[Doc]) -> list[Sequence[Mark]]:
        """What each Doc holds, given the marks on it."""
        docs, self.task.component = list(docs), self.name  # which a pipeline may change
        task = self.task
        if task.builds_on and any(len(d) and task.lacks_context(d) and not d.spans for d in docs):
            self._say_once("context", task.context_hint)
        return self.find(docs, [self.task.constraints(doc) for doc in docs], self.task.stages)

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[Sequence[Mark]]) -> list[Doc]:
        """Returns the Docs, which for a segmenter are new ones."""
        define_extensions(self.task.extensions)  # a process that unpickled us has none
        self.task.component = self.name
        return list(map(self.task.write, docs, found))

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
        return self.set_annotations(docs, self.find(docs, given, self.task.stages))

    def beliefs(
        self, docs: Sequence[Doc], stage: Stage, marks: MarksByDoc, labels: Iterable[str] = ()
    ) -> tuple[Problem, Scores]:
        """A stage's problem under these marks, and the model's scores for it.

        `labels` get a column, even if neither the model nor the marks have them.
        """
        self._require_training()
        self._require_attributes(docs)
        embedding = self.model.embed(docs, is_train=False)
        problem = self._problem(stage, stage.encode, stage.tokens(docs), marks, embedding, labels)
        return problem, self._learner(stage).scores(problem)

    @collecting_rarely()
    def count(self, examples: Iterable[Example]) -> dict[Comparison, Counts]:
        """Compare the predicted Docs with what the references decide."""
        totals = dict.fromkeys(self.task.comparisons, Counts())
        for comparison, *compared in self.pairings(examples):
            totals[comparison] += comparison.counts(*compared)
        return totals

    def pairings(self, examples: Iterable[Example]) -> Iterator[tuple]:
        """Each comparison with its Docs, gold, predictions and labels, a batch at a time."""
        return pairings(self.training_data, examples, self.find, self._labels)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """The scores of the predicted Docs, on what the references decide, and any `scorer`'s."""
        examples = list(examples)
        scores: dict[str, float] = {}
        for comparison, counts in self.count(examples).items():
            scores.update(training_scores(comparison, counts, self._say_once))
        return {**scores, **super().score(examples, **kwargs)}

    def find(
        self, docs: Sequence[Doc], given: Sequence[Sequence[Mark]], stages: Sequence[Stage]
    ) -> list[Sequence[Mark]]:
        """What these stages find under the given marks. The Docs stay as they are."""
        self._require_training()
        self._require_attributes(docs)
        found: list[Sequence[Mark]] = [[] for _ in docs]
        skipped = SkippedMarks()
        for batch in in_batches(docs):
            tokens = stages[0].tokens(docs[batch])
            embedding = self.model.embed(tokens.docs, is_train=False)
            for stage in stages:
                marks = [[*known, *earlier] for known, earlier in zip(given[batch], found[batch])]
                problem = self._problem(stage, stage.encode_to_predict, tokens, marks, embedding)
                skipped.add(problem.skipped, tokens.docs)
                if len(problem):
                    decoded = stage.decode(tokens, problem, self._learner(stage).decode(problem))
                    found[batch] = [
                        [*old, *new] if old else new for old, new in zip(found[batch], decoded)
                    ]
        self._report(skipped)
        return found

    def _take_over(self, other: "PartialPipe") -> None:
        other._require_training()
        self.model.take_over(other.model)
        inherited = ("names", "settled", "observed")
        self.cfg.update({key: other.cfg[key] for key in inherited if key in other.cfg})
        self._loaded()
        for stage in self.task.stages:
            self._set_labels(stage, {*self._labels(stage), *other._labels(stage)})

    def _loaded(self) -> None:
        if "observed" in self.cfg:
            self.task.adopt(self.cfg["observed"])

    def _labels(self, stage: Stage) -> list[str]:
        return self.cfg["labels"].get(stage.name, [])

    def _set_labels(self, stage: Stage, labels: Iterable[str]) -> None:
        self.cfg["labels"][stage.name] = list(stage.structure(labels).classes)

    def _start(self, stage: Stage) -> None:
        structure = stage.structure(self._labels(stage))
        self.model.start_stage(stage.name, stage.features, structure, self.vocab.lang)

    def _learner(self, stage: Stage) -> Learner:
        objective, assumed = self.objective, self.cfg.get("assumed", {}).get(stage.name)
        if assumed and isinstance(objective, SpanOnlyLikelihood):
            objective = objective.assuming(assumed)
        return Learner(self.model, objective, self.cfg["corpus_sizes"][stage.name])

    def _gold(
        self, stage: Stage, examples: Sequence[Example], skipped: SkippedMarks
    ) -> tuple[Tokens, Problem]:
        tokens = stage.tokens([example.predicted for example in examples])
        structure = stage.structure(self._labels(stage))
        return tokens, self.training_data.problem(stage, structure, examples, tokens, skipped)

    def _problem(
        self,
        stage: Stage,
        encode: Callable[..., Problem],
        tokens: Tokens,
        marks: MarksByDoc,
        embedding: Embedding | None,
        labels: Iterable[str] = (),
    ) -> Problem:
        """Its structure also has the labels that only these marks name."""
        problem = encode(tokens, marks, stage.structure_for(marks, [*self._labels(stage), *labels]))
        problem = with_inputs(problem, stage, tokens, self.model)
        problem = favouring_settled(problem, stage, tokens, self.cfg.get("settled", ""))
        return embedding.attach(problem) if embedding else problem

    def _report(self, skipped: SkippedMarks) -> None:
        for reason, message in zip(skipped.counts, skipped.messages()):
            self._say_once(reason, message)

    def _say_once(self, reason: str, message: str) -> None:
        """So that a training loop does not repeat it at every step."""
        if reason not in self._reported:
            self._reported.add(reason)
            logger.warning("%s: %s", self.name, message)

    def _warn_if_unsurveyed(self, stage: Stage, gold: Problem) -> None:
        surveyed = self.cfg["corpus_sizes"][stage.name] or stage.name in self._reported
        if not surveyed and self.task.assumption(stage, gold):
            self._reported.add(stage.name)
            logger.warning(
                "%s: these marks are positive-only, and nlp.initialize saw none, so the model may "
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
