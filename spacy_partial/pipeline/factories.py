"""Everything that entry points register. Models and readers are imported when a config asks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry
from thinc.api import Model

from .. import defaults
from .registering import register_built_in_tasks

_FACTORIES = register_built_in_tasks()
make_chunker = _FACTORIES["chunk"]
make_entity_recognizer = _FACTORIES["ner"]
make_srl = _FACTORIES["srl"]
make_temporal = _FACTORIES["temporal"]
make_tagger = _FACTORIES["tag"]
make_segmenter = _FACTORIES["segment"]
make_span_recognizer = _FACTORIES["span"]
make_relation_extractor = _FACTORIES["relation"]


@registry.architectures("spacy_partial.Sparse.v1")
def make_sparse_model(
    templates: list[str],
    learn_rate: float = 0.25,
    max_rows: int = defaults.MAX_ROWS,
    word_dropout: float = 0.0,
) -> Model:
    """A linear model over hashed features, which trains by AdaGrad at `learn_rate`.

    `templates` are presets such as "words", or templates such as "lower[-1]+lower". A stage keeps
    at most `max_rows` features. In training, `word_dropout` of the tokens pass for unseen words.
    """
    from ..models import SparseModel

    return SparseModel(templates, learn_rate, max_rows, word_dropout)


@registry.architectures("spacy_partial.Neural.v1")
def make_neural_model(
    tok2vec: Model, templates: list[str], hidden_width: int = 128, learn_rate: float = 0.1
) -> Model:
    """A model that adds scores from the encoder `tok2vec` to those of sparse features.

    A variable that is about several tokens gets a hidden layer of `hidden_width` units.
    `templates` and `learn_rate` are those of the sparse part.
    """
    from ..models.neural import NeuralModel

    return NeuralModel(tok2vec, hidden_width, templates, learn_rate)


@registry.architectures("spacy_partial.Frozen.v1")
def make_frozen_model(
    encoder: str,
    templates: list[str],
    hidden_width: int = 256,
    dropout: float = 0.5,
    learn_rate: float = 0.1,
    word_dropout: float = 0.0,
) -> Model:
    """A small layer over the vectors of a pretrained `encoder`, a hub's model or a folder, which
    is never trained. It needs the `transformers` extra.

    The layer has `hidden_width` hidden units, and drops `dropout` of them and of the vectors.
    `templates`, `learn_rate` and `word_dropout` are those of the sparse part.
    """
    from ..models.frozen import FrozenModel

    return FrozenModel(encoder, templates, hidden_width, dropout, learn_rate, word_dropout)


@registry.misc("spacy_partial.MarginalLikelihood.v1")
def make_marginal_likelihood(l2: float = 0.0) -> Any:
    """The loss of a CRF over all the structures that the marks allow, with the penalty `l2`."""
    from ..objectives import MarginalLikelihood

    return MarginalLikelihood(l2)


@registry.misc("spacy_partial.PositiveUnlabelled.v1")
def make_positive_unlabelled(l2: float = 0.0, rate: float | None = None) -> Any:
    """The marginal likelihood, with a penalty on unmarked spans if the marks are positive-only.

    `rate` is the chance that a span is marked. None chooses it on held-out marks.
    """
    from ..objectives import PositiveUnlabelled

    return PositiveUnlabelled(l2, rate)


@registry.misc("spacy_partial.ExpectedEntityRatio.v1")
def make_expected_entity_ratio(
    l2: float = 0.0, ratio: float | None = None, margin: float = 0.02, weight: float = 0.3
) -> Any:
    """For positive-only marks: the marginal likelihood, and a penalty of strength `weight` when the
    expected share of tokens in spans is further than `margin` from `ratio`.
    """
    from ..objectives import ExpectedEntityRatio

    return ExpectedEntityRatio(l2, ratio, margin, weight)


@registry.misc("spacy_partial.Perceptron.v1")
def make_perceptron(local: bool = False) -> Any:
    """An averaged perceptron. With `local`, it learns each variable on its own."""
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
    """A reader of .spacy and .jsonl corpora that keeps every mark.

    max_length: divide longer documents at sentence ends. 0 leaves them whole.
    gold_tokens: train on the corpus's tokens. retokenize: on the tokenizer's for half the examples.
    old_path: a second corpus to mix in. `weight` and `old_weight` give the ratio of their losses.
    stream: read the corpus anew each epoch. None does so if `training.max_epochs` is -1.
    """
    from ..errors import InputError
    from .examples.corpus import Corpus
    from .examples.streaming import examples_of

    if path is None:
        raise InputError(
            "A corpus has no path. Add --paths.train train.spacy --paths.dev dev.spacy; "
            "`spacy partial split` makes both from one corpus."
        )
    corpora = [
        Corpus(Path(file), max_length, retokenize, gold_tokens, share)
        for file, share in [(path, weight), (old_path, old_weight)]
        if file
    ]
    # Small weights would only slow the learning, since the schedule stays as it is.
    largest = max(corpus.weight for corpus in corpora)
    corpora = [replace(corpus, weight=corpus.weight / largest) for corpus in corpora]
    return lambda nlp: examples_of(corpora, stream, nlp)


@registry.tokenizers("spacy_partial.GraphemeTokenizer.v1")
def make_grapheme_tokenizer() -> Callable[[Language], Any]:
    """A tokenizer that makes a token of each grapheme, for `partial_segmenter` to join."""
    from ..features.graphemes import GraphemeTokenizer

    return lambda nlp: GraphemeTokenizer(nlp.vocab)


@registry.batchers("spacy_partial.batch_by_count.v1")
def make_batcher(batches: int, words: int = 0) -> Callable[[Iterable[Any]], Iterator[list[Any]]]:
    """Divide each epoch into this many batches, so that one schedule suits any corpus.

    With `words`, a corpus too small for batches of that size gets fewer, down to 30% of `batches`.
    The same number of steps then makes more epochs.
    """
    from .examples.batching import by_count

    return partial(by_count, batches=batches, words=words)
