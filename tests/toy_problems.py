"""Problems made of arrays, with no Docs behind them."""

import numpy as np

from spacy_partial.features.columns import FeatureSet
from spacy_partial.problems import Inputs, Problem, TokenTable

FEATURES = FeatureSet({})


def toy_problem(structure, words, evidence, vectors=None):
    """One document, with a token for each variable and a sentence for each unit."""
    rows, tokens = np.arange(len(words)), TokenTable()
    tokens.offsets, tokens.words = np.array([0, len(rows)]), words[:, 0]
    tokens.indices, tokens.starts, tokens.ends = rows, 2 * rows, 2 * rows + 1
    tokens.opens_sentence = tokens.opens_passage = np.isin(rows, evidence.starts)
    tokens.is_punctuation = np.zeros(len(rows), dtype=bool)
    inputs = Inputs(words, tokens.opens_passage, vectors)
    return Problem("toy", structure, tokens, rows[:, None], evidence, inputs)


def lone_words(structure, words):
    """Each word is a unit that nothing is known about."""
    return toy_problem(structure, words, structure.allow([[None]] * len(words)))
