"""How far each pair of makers agrees, on the text that both saw."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from spacy.tokens import Doc

from ...annotation import Mark
from ...errors import quote
from ...learning.votes import SILENT
from ...stages.polling import Poll
from ...stages.weighing import is_unlikely
from ...tables import table

MAX_PAIRS = 200  # that are shown: those with the most in common
_DISPUTES = 10
_UNSEEN = -1


def describe_agreement(poll: Poll, docs: Sequence[Doc]) -> list[str]:
    """A table for the pairs of the poll's sources, and their commonest disputes."""
    classes, said = _classes(poll)
    seen = (said != _UNSEEN).astype(np.float32)
    shared = seen @ seen.T
    pairs = [pair for pair in combinations(range(len(said)), 2) if shared[pair]]
    if not pairs:
        return []
    counts, disputes = _compare(poll, docs, said)
    shown = sorted(sorted(pairs, key=lambda pair: -shared[pair])[:MAX_PAIRS])
    rows = [["Pair and label", poll.stage.variables, "F1", "kappa"]]
    for a, b in shown:
        both = (said[a] != _UNSEEN) & (said[b] != _UNSEEN)
        ours, theirs = said[a, both], said[b, both]
        name = f"{poll.names[a]} and {poll.names[b]}"
        rows.append([name, f"{both.sum():,}", _f1(counts[a, b, ""]), _kappa(ours, theirs)])
        for number, label in enumerate(classes):
            if label and counts[a, b, label]:
                kappa = _kappa(ours == number, theirs == number)
                rows.append([f"  {label}", "", _f1(counts[a, b, label]), kappa])
    lines = [
        f"Agreement on what both saw: F1 on {poll.stage.findings}, and Cohen's kappa on the labels "
        f"of {poll.stage.variables}.",
        *table(rows),
    ]
    if len(pairs) > len(shown):
        lines.append(f"Pairs with less in common, not shown: {len(pairs) - len(shown):,}.")
    lines.append(f"Disputes: {disputes.total():,}." + " The commonest:" * bool(disputes))
    return lines + [f"  {n:>5,}  {dispute}" for dispute, n in disputes.most_common(_DISPUTES)]


def _classes(poll: Poll) -> tuple[list[str], np.ndarray]:
    """The labels, and (n_sources, n_variables): the number of the one that each source gives.

    A set of labels is a label of its own. A list or a model saw all of a Doc that it marks.
    """
    votes, structure = poll.votes, poll.problem.structure
    names, outside = np.array(structure.column_classes), structure.outside
    # Where every token is in a span, as in words, only the edges tell two makers apart.
    names = np.array(structure.answers) if outside is None else names
    of_sets = [
        "" if outside is not None and row[outside] else "|".join(sorted(set(names[row].tolist())))
        for row in votes.sets
    ]
    classes, numbers = np.unique(of_sets, return_inverse=True)
    kinds = {name: marks[0].source for given in poll.ballots for name, marks in given.items()}
    searched = np.array([kinds[name] != "person" and outside is not None for name in poll.names])
    rows = (votes.said != SILENT) | searched[votes.sources]
    said = np.full((len(poll.names), len(poll.problem)), _UNSEEN, dtype=np.int16)
    said[votes.sources[rows], votes.variables[rows]] = numbers[votes.said[rows]]
    return classes.tolist(), said


def _compare(
    poll: Poll, docs: Sequence[Doc], said: np.ndarray
) -> tuple[dict[tuple, Counter[bool]], Counter[str]]:
    """For each pair and label, the marks that the other maker shares or not; and the disputes."""
    counts: dict[tuple, Counter[bool]] = defaultdict(Counter)
    disputes: Counter[str] = Counter()
    numbers = {name: number for number, name in enumerate(poll.names)}
    for doc, given in enumerate(poll.ballots):
        makers: dict[Mark, set[int]] = defaultdict(set)
        for name, marks in given.items():
            for mark in marks:
                if mark.kind == poll.stage.mark.name and not is_unlikely(mark):
                    makers[Mark(*mark[:4], link=mark.link)].add(numbers[name])
        variables = {mark: poll.variables(doc, mark) for mark in makers}
        at = defaultdict(list)
        for mark, variable in ((m, v) for m in makers for v in variables[m]):
            at[variable].append(mark)
        text, found = docs[doc].text, {}
        for mark in filter(variables.get, makers):
            for b in np.flatnonzero((said[:, variables[mark]] != _UNSEEN).any(axis=1)).tolist():
                for a in makers[mark] - {b}:
                    for label in ("", "|".join(mark.labels))[: 1 + bool(mark.labels)]:
                        counts[min(a, b), max(a, b), label][b in makers[mark]] += 1
                if b not in makers[mark]:
                    rivals = (m for v in variables[mark] for m in at[v] if b in makers[m])
                    rival = next(rivals, None)
                    found[frozenset([mark, rival])] = " against ".join(
                        _sides(mark, rival, makers, b, poll, text)
                    )
        disputes.update(found.values())
    return counts, disputes


def _sides(
    mark: Mark, rival: Mark | None, makers: dict[Mark, set[int]], other: int, poll: Poll, text: str
) -> Iterator[str]:
    for each in sorted(filter(None, [mark, rival]), key=lambda m: min(makers[m])):
        words = " and ".join(quote(text[start:end]) for _, start, end in each.stretches())
        label = f" as {'|'.join(each.labels)}" if each.labels else ""
        yield f"{words}{label} ({poll.names[min(makers[each])]})"
    if not rival:
        yield f"none ({poll.names[other]})"


def _f1(shared: Counter[bool]) -> str:
    return f"{shared[True] / shared.total():.2f}" if shared else "-"


def _kappa(ours: np.ndarray, theirs: np.ndarray) -> str:
    from sklearn.metrics import cohen_kappa_score

    if ours.min() == ours.max() == theirs.min() == theirs.max():
        return "-"  # chance alone would agree as well
    return f"{cohen_kappa_score(ours, theirs):.2f}"
