"""Files to annotated Docs, and back. Each format has a module of its own."""

from .base import Reading, blank_pipeline, corpus_pipeline
from .converting.convert import convert
from .corpus import read_corpus, write_corpora

__all__ = [
    "Reading",
    "blank_pipeline",
    "convert",
    "corpus_pipeline",
    "read_corpus",
    "write_corpora",
]
