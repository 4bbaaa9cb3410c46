"""SSPAN for a user's config: each round is an ordinary run of `spacy train`."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.language import Language
from spacy.util import load_model

from ..formats import read_corpus, write_corpora
from ..formats.corpus import CORPUS, corpus_files
from ..learning import self_train
from ..overwriting import PIPELINE, refuse_overwriting
from ..pipeline.recipes import load_untrained, train_pipeline
from .fill import fill

_PIPELINES = ("model-best", "model-last")


def self_train_pipeline(
    config_path: Path, initial: Path, pool: Path, dev: Path | None, rounds: int, output: Path
) -> None:
    """Write model-best, model-last and the completed pool. Without `dev`, score on `initial`."""
    blank = load_untrained(config_path)
    for corpus in filter(None, (initial, pool, dev)):
        read_corpus(corpus, blank)  # so that a bad one fails before any training
        refuse_overwriting(corpus_files(corpus), output / "filled.spacy", CORPUS)
    for name in _PIPELINES:
        refuse_overwriting(filter(None, (initial, pool, dev)), output / name, PIPELINE)
    output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=output, prefix=".") as folder:
        work = Path(folder)

        def learn(corpora: Sequence[Path]) -> Language:
            print(f"\nLearning from {' and '.join(corpus.name for corpus in corpora)}", flush=True)
            joined = initial if len(corpora) == 1 else work / "train.spacy"
            if joined != initial:
                write_corpora(
                    {joined: [doc for path in corpora for doc in read_corpus(path, blank)]}
                )
            train_pipeline(config_path, joined, dev or initial, work)
            return load_model(work / "model-best")

        def complete(nlp: Language, corpus: Path) -> Path:
            docs = read_corpus(corpus, nlp)
            print(f"\nCompleted the pool with {fill(nlp, docs):,} predictions", flush=True)
            write_corpora({work / "filled.spacy": docs})
            return work / "filled.spacy"

        self_train(learn, complete, initial, pool, rounds)
        for name in (*_PIPELINES, "filled.spacy"):
            if (output / name).is_dir():
                shutil.rmtree(output / name)
            (work / name).replace(output / name)
