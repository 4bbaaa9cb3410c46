"""Slow and obvious definitions of every structure, sharing no code with the algorithms."""

import itertools
import math
from dataclasses import replace

import numpy as np

from spacy_partial import Allowed, Chain, Pattern, Rule, Scores
from spacy_partial.structures import TABLES, Assignment, Order


def spans_of(tags):
    """The (start, end, label) spans of BILUO tags, or None if the tags are ill-formed."""
    spans, start = [], None
    for t, tag in enumerate(tags):
        if (tag[0] in "IL") != (start is not None):
            return None
        if tag[0] in "BU":
            start = t
        if start is not None and tags[start][2:] != tag[2:]:
            return None
        if tag[0] in "LU":
            spans.append((start, t + 1, tag[2:]))
            start = None
    return spans if start is None else None


def valid_bio(tags):
    pairs = zip(["O", *tags], tags)
    return all(tag[0] != "I" or before[2:] == tag[2:] for before, tag in pairs)


class ChainCase:
    def __init__(self, chain, is_valid, longest):
        self.structure, self.is_valid, self.longest = chain, is_valid, longest

    def valid(self, labels, allowed, unit):
        def matches(pattern):
            return all(labels[pattern.start + k] in s for k, s in enumerate(pattern.label_sets))

        rules = allowed.rules.get(unit, ())
        return self.is_valid([self.structure.labels[label] for label in labels]) and all(
            any(map(matches, rule.patterns)) == rule.required for rule in rules
        )

    def draw(self, rng):
        lengths = rng.integers(0, self.longest + 1, size=rng.integers(1, 4))
        rules = {
            unit: tuple(self.draw_rule(rng, length) for _ in range(rng.integers(1, 4)))
            for unit, length in enumerate(lengths)
            if length and rng.random() < 0.5
        }
        return Allowed(lengths, draw_mask(rng, lengths, self.structure), rules)

    def draw_rule(self, rng, length):
        def label_set():
            return frozenset(np.flatnonzero(rng.random(len(self.structure.labels)) < 0.6).tolist())

        patterns = []
        for start in rng.integers(0, length, size=rng.integers(1, 4)).tolist():
            size = rng.integers(1, length - start + 1)
            patterns.append(Pattern(start, tuple(label_set() for _ in range(size))))
        return Rule(bool(rng.random() < 0.5), tuple(patterns))


class AssignmentCase:
    def __init__(self, labels, unique, longest):
        self.structure, self.unique, self.longest = Assignment(labels, unique), unique, longest

    def valid(self, labels, allowed, unit):
        names = [self.structure.labels[label] for label in labels]
        return all(names.count(name) <= 1 for name in self.unique)

    def draw(self, rng):
        lengths = rng.integers(0, self.longest + 1, size=rng.integers(1, 4))
        return Allowed(lengths, draw_mask(rng, lengths, self.structure))


def valid_order(relations):
    """Whether (event, event, label) relations agree, from what the labels mean and no table."""
    turned = {"AFTER": "BEFORE", "IS_INCLUDED": "INCLUDES"}
    said = [(b, a, turned[name]) if name in turned else (a, b, name) for a, b, name in relations]

    def having(*names):
        return {(a, b) for a, b, name in said if name in names}

    def mirrored(pairs):
        return {(b, a) for a, b in pairs}

    def joined(left, right):
        return {(a, d) for a, b in left for c, d in right if b == c}

    def chains(pairs):
        while not (longer := joined(pairs, pairs)) <= pairs:
            pairs = pairs | longer
        return pairs

    equal, vague = having("EQUAL", "SIMULTANEOUS"), having("VAGUE")
    same = chains(equal | mirrored(equal) | {(e, e) for a, b, _ in said for e in (a, b)})
    includes = chains(joined(joined(same, having("INCLUDES")), same))
    covers = same | includes
    # What is before something is before its parts, and so are its own parts.
    before = chains(joined(joined(mirrored(covers), having("BEFORE")), covers))
    kinds = [same, before, mirrored(before), includes, mirrored(includes), vague]
    return not any(one & other for one, other in itertools.combinations(kinds, 2))


class OrderCase:
    def __init__(self, table, most_pairs):
        self.structure, self.most_pairs = Order(TABLES[table]), most_pairs

    def valid(self, labels, allowed, unit):
        pairs = allowed.pairs[allowed.rows(unit)].tolist()
        return valid_order([(*pair, self.structure.labels[y]) for pair, y in zip(pairs, labels)])

    def draw(self, rng):
        graphs = [self.draw_graph(rng) for _ in range(rng.integers(1, 3))]
        lengths = np.array([len(graph) for graph in graphs])
        mask = draw_mask(rng, lengths, self.structure)
        # Some known labels make for more implications, and for fewer labellings to list.
        known = rng.random(len(mask)) < 0.3
        mask[known] = np.eye(mask.shape[1], dtype=bool)[rng.integers(0, mask.shape[1], known.sum())]
        return Allowed(lengths, mask, pairs=[pair for graph in graphs for pair in graph])

    def draw_graph(self, rng):
        """A ring without chords, or any pairs of four events; in any direction and numbering."""
        if rng.random() < 0.5:
            size = rng.integers(3, min(self.most_pairs, 5) + 1)
            pairs = [(event, (event + 1) % size) for event in range(size)]
        else:
            every = list(itertools.combinations(range(4), 2))
            pairs = rng.permutation(every)[: rng.integers(0, self.most_pairs + 1)]
        numbers = rng.permutation(8)
        return [numbers[rng.permutation(pair)] for pair in pairs]


def draw_mask(rng, lengths, structure):
    shape = (lengths.sum(), len(structure.labels))
    return rng.random(shape) < rng.choice([0.45, 0.75, 1.0])


def draw_scores(rng, structure, allowed, extreme=True):
    """Ordinary scores, ties, scores that overflow `exp`, and scores that forbid."""
    kind = rng.choice(["plain", "ties", "huge", "forbidding"] if extreme else ["plain"])

    def draw(shape):
        values = rng.normal(size=shape) * (900 if kind == "huge" and rng.random() < 0.7 else 2)
        if kind == "forbidding":
            values[rng.random(shape) < 0.1] = -np.inf
        return np.round(values / 3) if kind == "ties" else values

    n_labels = len(structure.labels)
    transitions = draw((n_labels, n_labels)) if structure.has_transitions else None
    return Scores(draw(allowed.mask.shape), transitions)


def enumerate_unit(case, allowed, unit):
    choices = [np.flatnonzero(row).tolist() for row in allowed.mask[allowed.rows(unit)]]
    return [labels for labels in itertools.product(*choices) if case.valid(labels, allowed, unit)]


def total_score(scores, allowed, unit, labels):
    total = sum(row[label] for row, label in zip(scores.labels[allowed.rows(unit)], labels))
    if scores.transitions is not None:
        total += sum(scores.transitions[pair] for pair in itertools.pairwise(labels))
    return total


def distribution(case, scores, allowed, unit):
    """Each allowed labelling's probability, and the log of their summed weights."""
    totals = {y: total_score(scores, allowed, unit, y) for y in enumerate_unit(case, allowed, unit)}
    top = max(totals.values(), default=-math.inf)
    if top == -math.inf:
        return {}, top
    log_z = top + math.log(sum(math.exp(total - top) for total in totals.values()))
    return {labels: math.exp(total - log_z) for labels, total in totals.items()}, log_z


BILUO = ["O", "B-X", "B-Y", "U-X", "U-Y", "I-X", "L-X", "I-Y", "L-Y"]
CHAINS = {
    "biluo": ChainCase(Chain.from_tags(BILUO), lambda tags: spans_of(tags) is not None, 4),
    "biluo-one-type": ChainCase(
        Chain.from_tags(["L-X", "O", "I-X", "U-X", "B-X"]), lambda t: spans_of(t) is not None, 5
    ),
    "bio": ChainCase(Chain.from_tags(["I-Y", "O", "B-X", "I-X", "B-Y"]), valid_bio, 5),
    "free": ChainCase(Chain("abc"), lambda tags: True, 6),
}
ASSIGNMENTS = {
    "few-unique": AssignmentCase("abcd", "bd", 5),
    "many-unique": AssignmentCase("abcdef", "abdef", 3),
    "all-unique": AssignmentCase("abcd", "abcd", 5),
    "none-unique": AssignmentCase("abc", "", 3),
}
ORDERS = {"matres": OrderCase("matres", 6), "interval": OrderCase("interval", 5)}
SUMMABLE = {**CHAINS, **ASSIGNMENTS}
CASES = {**SUMMABLE, **ORDERS}


def finite_differences(function, values):
    gradient = np.zeros(values.shape)
    for index in np.ndindex(values.shape):
        original = values[index]
        values[index] = original + 1e-5
        above = function()
        values[index] = original - 1e-5
        gradient[index] = (above - function()) / 2e-5
        values[index] = original
    return gradient


def allow_pairs(order, units, pairs):
    """`allow`, with the two events of each variable."""
    return replace(order.allow(units), pairs=pairs)
