"""SSPAN for a user's config: each round is an ordinary run of `spacy train`."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import RegistryError, load_config, load_model, load_model_from_config
from thinc.api import ConfigValidationError

from ..errors import InputError
from ..files import refuse_overwriting
from ..formats import read_corpus, write_corpora
from ..formats.corpus import corpus_files
from ..learning import self_train
from .components import partial_pipes
from .fill import fill

_RESULTS = ("model-best", "model-last", "filled.spacy")
_REMEDY = "Make one with `spacy partial config`."


def self_train_pipeline(
    config_path: Path, initial: Path, pool: Path, dev: Path | None, rounds: int, output: Path
) -> None:
    """Write model-best, model-last and the completed pool. Without `dev`, score on `initial`."""
    blank = _untrained(config_path)
    for corpus in filter(None, (initial, pool, dev)):
        read_corpus(corpus, blank)  # so that a bad one fails before any training
        refuse_overwriting(corpus_files(corpus), output / "filled.spacy")
    output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=output, prefix=".") as folder:
        work = Path(folder)

        def learn(corpora: Sequence[Path]) -> Language:
            print(f"\nLearning from {' and '.join(corpus.name for corpus in corpora)}", flush=True)
            joined = initial if len(corpora) == 1 else work / "train.spacy"
            if joined != initial:
                write_corpora({joined: [doc for own in corpora for doc in read_corpus(own, blank)]})
            paths = {"paths.train": str(joined), "paths.dev": str(dev or initial)}
            try:
                nlp = init_nlp(load_config(config_path, overrides=paths))
            except (ConfigValidationError, RegistryError) as error:
                raise _unusable(config_path, error) from None
            train(nlp, work, stdout=sys.stdout, stderr=sys.stderr)
            return load_model(work / "model-best")

        def complete(nlp: Language, corpus: Path) -> Path:
            docs = read_corpus(corpus, nlp)
            print(f"\nCompleted the pool with {fill(nlp, docs):,} predictions", flush=True)
            write_corpora({work / "filled.spacy": docs})
            return work / "filled.spacy"

        self_train(learn, complete, initial, pool, rounds)
        for name in _RESULTS:
            if (output / name).is_dir():
                shutil.rmtree(output / name)
            (work / name).replace(output / name)


def _untrained(config_path: Path) -> Language:
    try:
        nlp = load_model_from_config(load_config(config_path), auto_fill=True)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise _unusable(config_path, error) from None
    if not partial_pipes(nlp):
        raise InputError(f"{config_path} has no spacy_partial component. {_REMEDY}")
    return nlp


def _unusable(config_path: Path, error: Exception) -> InputError:
    return InputError(f"{config_path} is no usable config. {_REMEDY}\n{str(error).strip()}")
