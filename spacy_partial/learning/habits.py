"""What a source's vote says about the true label."""

import numpy as np

from ..problems import Problem
from ..structures import Chain
from .votes import Votes

_LIKE_OTHERS = 5.0  # votes by which each source is drawn towards the habits of all
_CHECKED = 10.0  # how many variables a checked one counts for, in judging the sources...
_SHARE_OF_CHECKS = 0.3  # ...unless together they would outweigh this share of the marks
_UNMARKED = 0.3  # the chance that all sources pass over a span, where none saw the text in full
_MISTAKE = 0.02  # before any evidence, how likely a wrong vote is beside a right one
_LEFT_TO_VOTES, _PRECEDENT = 0.3, 2.0  # the weights of the two, where a check sets a precedent


class Habits:
    """The probability of each vote, given its source, its context and the true label."""

    def __init__(self, votes: Votes) -> None:
        n_sets = len(votes.sets)
        codes = (votes.sources * n_sets + votes.contexts) * n_sets + votes.said
        codes, kinds = np.unique(codes, return_inverse=True)
        sampled = votes.sampled[votes.variables]
        worth = np.clip(_SHARE_OF_CHECKS * votes.claims.sum() / max(sampled.sum(), 1), 1, _CHECKED)
        worth = np.where(sampled, worth, 1.0)
        self._seen = votes.by_kind(kinds, worth, len(codes)).T
        self._cast = votes.by_kind(kinds, votes.weights, len(codes))
        self._situations = np.unique(codes // n_sets, return_inverse=True)[1]
        shared, self._shared = np.unique(codes % n_sets**2, return_inverse=True)
        self._contexts = np.unique(shared // n_sets, return_inverse=True)[1]
        agrees = np.where(votes.sets[shared % n_sets], 1.0, _MISTAKE)
        self._usual = agrees / np.maximum(_totals(agrees, self._contexts)[self._contexts], 1)
        self._unmarked = np.zeros(votes.problem.evidence.mask.shape)
        if (outside := (structure := votes.problem.structure).outside) is not None:
            opens = structure.opens & (np.arange(len(structure.labels)) != outside)  # type: ignore[attr-defined]
            self._unmarked = np.outer(~votes.spoken, opens) * np.log(_UNMARKED)

    def log_likelihoods(self, chances: np.ndarray) -> np.ndarray:
        """(n_variables, n_labels), under the habits that these labels show."""
        counts = self._seen @ chances
        of_all = _smoothed(_totals(counts, self._shared), self._contexts, self._usual)
        of_each = _smoothed(counts, self._situations, of_all[self._shared])
        return self._cast @ np.log(of_each) + self._unmarked


def _totals(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    totals = np.zeros((groups.max() + 1, values.shape[1]))
    np.add.at(totals, groups, values)
    return totals


def _smoothed(counts: np.ndarray, groups: np.ndarray, prior: np.ndarray) -> np.ndarray:
    return (counts + _LIKE_OTHERS * prior) / (_totals(counts, groups)[groups] + _LIKE_OTHERS)


class Precedents:
    """Sources repeat their mistakes. So a check also speaks for the other places where the same
    words got the same votes.
    """

    def __init__(self, votes: Votes) -> None:
        problem, rng = votes.problem, np.random.default_rng(0)

        def hashes(numbers: np.ndarray) -> np.ndarray:
            return rng.integers(2**63, size=numbers.max() + 1, dtype=np.uint64)[numbers] * 2 + 1

        cast = np.zeros(len(problem), dtype=np.uint64)
        np.add.at(cast, votes.variables, hashes(votes.sources) * hashes(votes.said))
        opens = votes.count(votes.contexts) == 0
        runs, firsts = opens.cumsum() - 1, np.flatnonzero(opens)
        places = hashes(np.arange(len(problem)) - firsts[runs])
        words = problem.tokens.words[problem.anchors] @ hashes(np.arange(problem.anchors.shape[1]))
        keys = np.add.reduceat((words + cast) * places, firsts)[runs] + places
        self._cases = np.unique(keys, return_inverse=True)[1]
        self._checked = np.flatnonzero(
            votes.checked & votes.spoken & _stand_alone(problem, firsts)[runs]
        )
        known = np.isin(self._cases, self._cases[self._checked])
        self.following = known & ~votes.checked

    def applied(self, log_likelihoods: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """The log-likelihoods, changed in place for the variables that follow a precedent."""
        if len(rows := np.flatnonzero(self.following)):
            found = _totals(chances[self._checked], self._cases[self._checked])[self._cases[rows]]
            shares = found / found.sum(axis=1, keepdims=True)
            log_likelihoods[rows] *= _LEFT_TO_VOTES
            log_likelihoods[rows] += _PRECEDENT * np.log(shares + _MISTAKE)
        return log_likelihoods


def _stand_alone(problem: Problem, firsts: np.ndarray) -> np.ndarray:
    """Whether the evidence lets each run be no part of a longer span. One that is, such as a hyphen
    in a name, says nothing of the same words elsewhere.
    """
    chain, mask = problem.structure, problem.evidence.mask
    if not isinstance(chain, Chain):
        return np.ones(len(firsts), dtype=bool)
    lasts = np.append(firsts[1:], len(mask)) - 1
    return (mask[firsts] @ chain.first) & (mask[lasts] @ chain.last)
