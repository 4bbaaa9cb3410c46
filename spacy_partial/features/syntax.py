"""What a dependency parse says about tokens and spans."""

import numpy as np
from spacy.strings import get_string_id

from .tokens import Tokens

_LONGEST_CLIMB = 4
# In Universal Dependencies, and in spaCy's English pipelines
_CORE = "nsubj nsubj:pass nsubjpass aux:pass auxpass obj dobj iobj dative ccomp xcomp"
_CORE_RELATIONS = np.array([get_string_id(name) for name in _CORE.split()], dtype=np.uint64)


def span_heads(tokens: Tokens, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """The token at which a climb from each span's last token would leave the span."""
    heads = lasts.copy()
    for _ in range(int((lasts - firsts).max(initial=0))):
        parents = tokens.parents[heads]
        climbing = (firsts <= parents) & (parents <= lasts) & (parents != heads)
        if not climbing.any():
            break
        heads[climbing] = parents[climbing]
    return heads


def tree_path(tokens: Tokens, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """A code for the steps up from each source and down to its target; 0 if they are far apart."""
    ups, downs = [sources], [targets]
    for _ in range(_LONGEST_CLIMB):
        ups.append(tokens.parents[ups[-1]])
        downs.append(tokens.parents[downs[-1]])
    codes = np.zeros(len(sources), dtype=np.int64)
    for up, down in sorted(np.ndindex(len(ups), len(downs)), key=sum, reverse=True):
        codes[ups[up] == downs[down]] = 1 + up * len(downs) + down
    return codes


def branch_towards(tokens: Tokens, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each token's highest ancestor that is not also above its target: the head of its phrase."""
    above = [targets]
    for _ in range(2 * _LONGEST_CLIMB):
        above.append(tokens.parents[above[-1]])
    ancestors, branches = np.stack(above), rows
    for _ in range(4 * _LONGEST_CLIMB):
        parents = tokens.parents[branches]
        branches = np.where((ancestors == parents).any(axis=0), branches, parents)
    return branches


def dependents(tokens: Tokens, rows: np.ndarray) -> np.ndarray:
    """A hash of the relations of each token's core dependents, which shows voice and valency."""
    relations = tokens.attributes(["dep"])[:, 0]
    below = np.flatnonzero(tokens.parents != np.arange(len(tokens)))
    core = below[np.isin(relations[below], _CORE_RELATIONS)]
    hashes = np.zeros(len(tokens), dtype=np.uint64)
    np.add.at(hashes, tokens.parents[core], relations[core])
    return hashes[rows]
