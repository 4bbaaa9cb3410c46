"""Estimating how far to trust each source, and with that the labels, with no gold.

It is Dawid and Skene's expectation-maximisation, with the structure's sum as its expectation. A
vote depends on the source's previous one, so a long span is one decision and not many. The prior
is a model of the text, which has not seen the Doc that it judges.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..objectives import MarginalLikelihood
from ..problems import Problem
from ..progress import progress
from ..structures import Scores
from .habits import Habits, Precedents
from .span_only import MOST_TOKENS, Fit
from .votes import SILENT, Votes

FOLDS = 3
FEWEST_VARIABLES = 100  # for a model of the text to be worth fitting
_STEPS = 2  # before that model is fitted, and after. More let like sources confirm each other
_TEXT_SHARE = 0.6  # of the prior. The rest is how often each label, and each pair of them, occurs
_FIRST_TRUST = 3.0  # nats for each vote, before anything is known of its source
_LEARNABLE = 0.8  # of a careful source's marked tokens, an encoder's model agrees with at least
_LEFT_TO_THE_SOURCE = 0.1  # the weight of an erratic one, even where the text agrees with it
_MISSED = 1.0  # nats by which its misses have taught the model to favour O
_ENOUGH_CHECKS, _FAILING = 500, 0.6  # marked tokens, and the share of them that is right
_TINY = 1e-6

Trials = Callable[[], tuple[Problem, Fit]]


def by_vote(votes: Votes) -> Scores:
    """Each label's share of the votes, as an annotator would name it. A tie goes to O."""
    shares = (
        _tally(votes, votes.strengths) / np.maximum(votes.count(votes.strengths), _TINY)[:, None]
    )
    if (outside := votes.problem.structure.outside) is not None:
        shares[:, outside] += _TINY
    return Scores(shares)


def by_trust(votes: Votes, trials: Trials) -> Scores:
    """Scores whose structures have their posterior probabilities, under the problem's evidence.

    `trials` gives the problem with a model's inputs, and a way to fit that model.
    """
    votes = votes.credible()
    problem, habits, precedents = votes.problem, Habits(votes), Precedents(votes)

    def marginals(scores: Scores) -> Scores:
        return problem.structure.sum(scores, problem.evidence).marginals

    def refined(chances: Scores, text: Scores | None, labels: np.ndarray) -> tuple[Scores, Scores]:
        """`labels` are the probabilities by which the sources are judged at first."""
        for _ in range(_STEPS):
            prior = _prior(votes, chances, text)
            said = precedents.applied(habits.log_likelihoods(labels), chances.labels)
            scores = prior._replace(labels=prior.labels + said)
            chances = marginals(scores)
            labels = chances.labels
        return scores, chances

    counts = _tally(votes, votes.weights)
    if (outside := problem.structure.outside) is not None:
        counts[~votes.spoken, outside] = _FIRST_TRUST
    chances = marginals(Scores(_FIRST_TRUST * counts))
    scores, chances = refined(chances, None, chances.labels)
    if len(problem) < FEWEST_VARIABLES or problem.n_units < FOLDS:
        return scores
    with_inputs, fit = trials()
    if len(votes.kinds) == 1 and _fails_its_checks(votes, chances.labels):
        # Its many marks would drown the checks, so those alone teach the model, and judge it.
        text = _held_out_scores(with_inputs, fit, np.zeros(chances.labels.shape))
        said = habits.log_likelihoods(chances.labels * votes.sampled[:, None])
        return text._replace(labels=text.labels + precedents.applied(said, chances.labels))
    lesson = np.log(chances.labels + _TINY) * votes.seen[:, None]
    text = _held_out_scores(with_inputs, fit, lesson)
    if len(votes.kinds) > 1:
        return refined(chances, text, chances.labels)[0]
    # A source with no rival would confirm itself. Only the text can cast doubt on it.
    scores, _ = refined(
        chances, text, np.where(votes.spoken[:, None], marginals(text).labels, chances.labels)
    )
    disputed = _overruled(votes, text, chances.labels) if with_inputs.inputs.vectors else None
    if disputed is None:
        return scores
    # Learn again from the rest, and let that model decide.
    settled = (~disputed | precedents.following)[:, None]
    text = _held_out_scores(with_inputs, fit, lesson * settled)
    labels = text.labels + _LEFT_TO_THE_SOURCE * lesson * settled
    if outside is not None:
        labels[:, outside] -= _MISSED
    return text._replace(labels=labels)


def _tally(votes: Votes, weights: np.ndarray) -> np.ndarray:
    return votes.by_set(weights) @ votes.problem.structure.as_answered(votes.sets)


def _fails_its_checks(votes: Votes, chances: np.ndarray) -> bool:
    """Whether a person has checked enough running text to learn from, and found it often wrong."""
    rows = votes.sampled[votes.variables] & (votes.said != SILENT)
    right = (chances[votes.variables[rows]] * votes.sets[votes.said[rows]]).sum(axis=1)
    claims = votes.claims[rows]
    is_running_text = votes.problem.structure.outside is None or claims.sum() < (~claims).sum()
    return is_running_text and claims.sum() >= _ENOUGH_CHECKS and right[claims].mean() < _FAILING


def _overruled(votes: Votes, text: Scores, chances: np.ndarray) -> np.ndarray | None:
    """Where the model of the text contradicts a lone list or model, if that is so often that the
    source is erratic, and a person's checks do not side with it.
    """
    problem, variables = votes.problem, votes.variables
    best = problem.structure.best(text, problem.evidence.unconstrained())
    differs = ~votes.sets[votes.said, best[variables]]
    rows = differs & votes.checked[variables]
    for_source = (chances[variables[rows]] * votes.sets[votes.said[rows]]).sum()
    for_text = chances[variables[rows], best[variables[rows]]].sum()
    is_erratic = differs[votes.claims].sum() > (1 - _LEARNABLE) * votes.claims.sum()
    if votes.kinds[0] == "person" or not is_erratic or for_source > 2 * for_text + 1:
        return None
    return votes.count(differs) > 0


def _prior(votes: Votes, chances: Scores, text: Scores | None) -> Scores:
    """How often each label follows each other, or else occurs; and the model of the text."""
    shape, pairs = chances.labels.shape, chances.transitions
    often = chances.labels[votes.seen].sum(axis=0) + 1
    labels = np.broadcast_to(np.log(often / often.sum()), shape)
    if pairs is not None:
        pairs = np.log((pairs + 0.1) / (pairs + 0.1).sum(axis=1, keepdims=True))
        labels = labels * votes.problem.opens_unit()[:, None]
    if text is None:
        return Scores(labels, pairs)
    if pairs is not None:
        pairs = pairs + _TEXT_SHARE * (text.transitions - pairs)
    return Scores(labels + _TEXT_SHARE * (text.labels - labels), pairs)


def _held_out_scores(problem: Problem, fit: Fit, log_weights: np.ndarray) -> Scores:
    """The scores of each fold, from a model that learned these weights on the others."""
    problem = problem.given(replace(problem.evidence, log_weights=log_weights))
    owners = problem.owners[problem.evidence.starts[:-1]]
    docs = np.unique(owners, return_inverse=True)[1]
    folds = (docs if docs[-1] >= FOLDS - 1 else np.arange(len(docs))) % FOLDS
    sampled = np.arange(len(folds)) * 0.618 % 1 < MOST_TOKENS / problem.n_places
    labels, pairs = np.zeros(log_weights.shape), []
    for fold in progress(range(FOLDS), "Models of the text fitted", FOLDS):
        learner = fit(problem.take(np.flatnonzero(sampled & (folds != fold))), MarginalLikelihood())
        held = np.flatnonzero(folds == fold)
        scores = learner.scores(problem.take(held))
        labels[problem.evidence.variables(held)] = scores.labels
        pairs += [] if scores.transitions is None else [scores.transitions]
    return Scores(labels, np.mean(pairs, axis=0) if pairs else None)
