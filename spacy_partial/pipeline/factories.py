"""Everything that entry points register. The work is imported only when a config asks for it."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.training import Example
from spacy.util import registry
from thinc.api import Model

from .. import defaults


def _learning(task: str) -> dict[str, Any]:
    loss = "PositiveUnlabelled" if task in ("chunk", "ner") else "MarginalLikelihood"
    return {
        "model": {
            "@architectures": "spacy_partial.Sparse.v1",
            "templates": ["words"],
            "learn_rate": defaults.LEARN_RATE[task],
            "word_dropout": defaults.WORD_DROPOUT.get(task, 0.0),
        },
        "objective": {"@misc": f"spacy_partial.{loss}.v1", "l2": defaults.L2[task]},
    }


@Language.factory(
    "partial_chunker",
    assigns=["doc.spans"],
    default_config={**_learning("chunk"), "spans_key": "chunks"},
    default_score_weights={"chunk_f": 0.0, "chunk_coverage": 0.0, "chunk_merit": 1.0},
)
def make_chunker(
    nlp: Language, name: str, model: Model, objective: Any, spans_key: str
) -> TrainablePipe:
    from ..tasks.chunk import ChunkTask
    from .pipe import PartialPipe

    return PartialPipe(nlp.vocab, ChunkTask(spans_key), model, objective, name)


@Language.factory(
    "partial_entity_recognizer",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_config={**_learning("ner"), "earlier": "constraint"},
    default_score_weights={"ents_f": 0.0, "ents_coverage": 0.0, "ents_merit": 1.0},
)
def make_entity_recognizer(
    nlp: Language, name: str, model: Model, objective: Any, earlier: str
) -> TrainablePipe:
    from ..tasks.entities import EntityTask
    from .pipe import PartialPipe

    return PartialPipe(nlp.vocab, EntityTask(earlier), model, objective, name)


@Language.factory(
    "partial_srl",
    assigns=["doc._.frames"],
    default_config={**_learning("srl"), "unique_roles": "core"},
    default_score_weights={
        "srl_f": 0.5,
        "predicate_f": 0.25,
        "argument_f": 0.25,
        "srl_coverage": 0.0,
    },
)
def make_srl(
    nlp: Language, name: str, model: Model, objective: Any, unique_roles: str | list[str]
) -> TrainablePipe:
    from ..tasks.srl import RoleTask
    from .pipe import PartialPipe

    return PartialPipe(nlp.vocab, RoleTask(unique_roles), model, objective, name)


@Language.factory(
    "partial_temporal",
    assigns=["doc._.temporal_relations", "doc._.timeline"],
    default_config={**_learning("temporal"), "table": "auto", "time_limit": defaults.TIME_LIMIT},
    default_score_weights={"temporal_f": 0.75, "event_f": 0.25, "temporal_coverage": 0.0},
)
def make_temporal(
    nlp: Language, name: str, model: Model, objective: Any, table: str | dict, time_limit: float
) -> TrainablePipe:
    from ..tasks.temporal import TemporalTask
    from .pipe import PartialPipe

    return PartialPipe(nlp.vocab, TemporalTask(table, time_limit), model, objective, name)


@Language.factory(
    "partial_tagger",
    assigns=["token.tag", "token.pos"],
    default_config={**_learning("tag"), "attribute": "tag", "earlier": "constraint"},
    default_score_weights={"tag_acc": 1.0, "tag_known": 0.0},
)
def make_tagger(
    nlp: Language, name: str, model: Model, objective: Any, attribute: str, earlier: str
) -> TrainablePipe:
    from ..tasks.tag import TagTask
    from .pipe import PartialPipe

    return PartialPipe(nlp.vocab, TagTask(attribute, earlier), model, objective, name)


@Language.factory(
    "partial_segmenter",
    retokenizes=True,
    default_config=_learning("segment"),
    default_score_weights={"token_f": 0.5, "token_acc": 0.5, "token_coverage": 0.0},
)
def make_segmenter(nlp: Language, name: str, model: Model, objective: Any) -> TrainablePipe:
    from ..tasks.segment import SegmentTask
    from .pipe import PartialPipe

    return PartialPipe(nlp.vocab, SegmentTask(), model, objective, name)


@registry.architectures("spacy_partial.Sparse.v1")
def make_sparse_model(
    templates: list[str],
    learn_rate: float = 0.25,
    max_rows: int = defaults.MAX_ROWS,
    word_dropout: float = 0.0,
) -> Model:
    from ..models import SparseModel

    return SparseModel(templates, learn_rate, max_rows, word_dropout)


@registry.architectures("spacy_partial.Neural.v1")
def make_neural_model(
    tok2vec: Model, templates: list[str], hidden_width: int = 128, learn_rate: float = 0.1
) -> Model:
    from ..models.neural import NeuralModel

    return NeuralModel(tok2vec, hidden_width, templates, learn_rate)


@registry.misc("spacy_partial.MarginalLikelihood.v1")
def make_marginal_likelihood(l2: float = 0.0) -> Any:
    from ..objectives import MarginalLikelihood

    return MarginalLikelihood(l2)


@registry.misc("spacy_partial.PositiveUnlabelled.v1")
def make_positive_unlabelled(l2: float = 0.0, rate: float | None = None) -> Any:
    from ..objectives import PositiveUnlabelled

    return PositiveUnlabelled(l2, rate)


@registry.misc("spacy_partial.ExpectedEntityRatio.v1")
def make_expected_entity_ratio(
    l2: float = 0.0, ratio: float | None = None, margin: float = 0.02, weight: float = 0.3
) -> Any:
    from ..objectives import ExpectedEntityRatio

    return ExpectedEntityRatio(l2, ratio, margin, weight)


@registry.misc("spacy_partial.Perceptron.v1")
def make_perceptron(local: bool = False) -> Any:
    from ..objectives import Perceptron

    return Perceptron(local)


@registry.readers("spacy_partial.Corpus.v1")
def make_corpus(
    path: Path | None,
    max_length: int = 0,
    retokenize: bool = False,
    gold_tokens: bool = False,
    weight: float = 1.0,
    old_path: Path | None = None,
    old_weight: float = 1.0,
    stream: bool | None = None,
) -> Callable[[Language], Iterable[Example]]:
    from ..errors import InputError
    from .examples.corpus import Corpus
    from .examples.streaming import examples_of

    if path is None:
        raise InputError(
            "A corpus has no path. Add --paths.train train.spacy --paths.dev dev.spacy; "
            "`spacy partial split` makes both from one corpus."
        )
    corpora = [
        Corpus(Path(own), max_length, retokenize, gold_tokens, own_weight)
        for own, own_weight in [(path, weight), (old_path, old_weight)]
        if own
    ]
    return lambda nlp: examples_of(corpora, stream, nlp)


@registry.tokenizers("spacy_partial.GraphemeTokenizer.v1")
def make_grapheme_tokenizer() -> Callable[[Language], Any]:
    from ..tasks.graphemes import GraphemeTokenizer

    return lambda nlp: GraphemeTokenizer(nlp.vocab)


@registry.batchers("spacy_partial.batch_by_count.v1")
def make_batcher(batches: int) -> Callable[[Iterable[Any]], Iterator[list[Any]]]:
    """Divide each epoch into this many batches, so that one schedule suits any corpus."""

    def batcher(examples: Iterable[Any]) -> Iterator[list[Any]]:
        from .examples.streaming import Stream

        if isinstance(examples, Stream):
            return examples.batches(batches)
        epoch = list(examples)
        count = min(max(batches, 1), len(epoch))
        return (epoch[first::count] for first in range(count))

    return batcher
