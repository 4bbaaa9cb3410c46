"""Slow and obvious definitions of every structure, sharing no code with the algorithms."""

import itertools
import math
from dataclasses import replace

import numpy as np

from spacy_partial import Allowed, Chain, Pattern, Rule, Scores
from spacy_partial.structures import TABLES, Assignment, Nesting, Order, Pairing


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


class Case:
    """Its transitions, if it has any, are between neighbours."""

    def transitions(self, labels, allowed, unit):
        return list(itertools.pairwise(labels))


def meets_rules(labels, rules):
    def matches(pattern):
        return all(labels[pattern.start + k] in s for k, s in enumerate(pattern.label_sets))

    return all(any(map(matches, rule.patterns)) == rule.required for rule in rules)


def draw_rules(rng, lengths, structure):
    def label_set():
        return frozenset(np.flatnonzero(rng.random(len(structure.labels)) < 0.6).tolist())

    def rule(length):
        patterns = []
        for start in rng.integers(0, length, size=rng.integers(1, 4)).tolist():
            size = rng.integers(1, length - start + 1)
            patterns.append(Pattern(start, tuple(label_set() for _ in range(size))))
        return Rule(bool(rng.random() < 0.5), tuple(patterns))

    return {
        unit: tuple(rule(length) for _ in range(rng.integers(1, 4)))
        for unit, length in enumerate(lengths)
        if length and rng.random() < 0.5
    }


class ChainCase(Case):
    def __init__(self, chain, is_valid, longest):
        self.structure, self.is_valid, self.longest = chain, is_valid, longest

    def valid(self, labels, allowed, unit):
        names = [self.structure.labels[label] for label in labels]
        return self.is_valid(names) and meets_rules(labels, allowed.rules.get(unit, ()))

    def draw(self, rng):
        lengths = rng.integers(0, self.longest + 1, size=rng.integers(1, 4))
        rules = draw_rules(rng, lengths, self.structure)
        return Allowed(lengths, draw_mask(rng, lengths, self.structure), rules)


def cross(one, other):
    """Whether two spans, each a first and a last token, overlap with neither inside the other."""
    (a, b), (c, d) = sorted([one, other])
    return a < c <= b < d


class NestingCase(Case):
    def __init__(self, labels, together, most_spans):
        self.structure, self.most_spans = Nesting(labels, together), most_spans

    def spans(self, labels, allowed, unit):
        return {(*at,): y for at, y in zip(allowed.pairs[allowed.rows(unit)].tolist(), labels) if y}

    def valid(self, labels, allowed, unit):
        pairs = itertools.combinations(self.spans(labels, allowed, unit), 2)
        rules = allowed.rules.get(unit, ())
        return not any(cross(*pair) for pair in pairs) and meets_rules(labels, rules)

    def transitions(self, labels, allowed, unit):
        spans = self.spans(labels, allowed, unit)

        def parent(a, b):
            around = [(d - c, y) for (c, d), y in spans.items() if c <= a <= b <= d != b + c - a]
            return min(around, default=(0, 0))[1]

        return [(parent(*at), label) for at, label in spans.items()]

    def draw(self, rng):
        every = list(itertools.combinations_with_replacement(range(rng.integers(3, 7)), 2))
        sizes = rng.integers(0, self.most_spans + 1, size=rng.integers(1, 4))
        units = [rng.permutation(every)[:size] for size in sizes]
        lengths = np.array(list(map(len, units)))
        mask = draw_mask(rng, lengths, self.structure) | (rng.random((lengths.sum(), 1)) < 0.4)
        rules = draw_rules(rng, lengths, self.structure)
        return Allowed(lengths, mask, rules, np.concatenate(units))


class PairingCase(Case):
    def __init__(self, labels, **constraints):
        self.structure, self.constraints = Pairing(labels, **constraints), constraints

    def valid(self, labels, allowed, unit):
        said = set()
        for (a, b), column in zip(allowed.pairs[allowed.rows(unit)].tolist(), labels):
            for name in self.structure.labels[column].split("|") if column else ():
                label = name.split()[0]
                if label == name:
                    said.add((label, a, b))
                if label != name or label in self.constraints.get("symmetric", ()):
                    said.add((label, b, a))
        return not any(
            one[0] == other[0] in self.constraints.get(limit, ()) and one[side] == other[side]
            for one, other in itertools.combinations(said, 2)
            for limit, side in [("one_target", 1), ("one_source", 2)]
        )

    def draw(self, rng):
        every = list(itertools.combinations(range(4), 2))
        units = [rng.permutation(every)[: rng.integers(0, 5)] for _ in range(rng.integers(1, 3))]
        lengths = np.array(list(map(len, units)))
        mask = draw_mask(rng, lengths, self.structure)
        return Allowed(lengths, mask, pairs=np.concatenate(units))


class AssignmentCase(Case):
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


class OrderCase(Case):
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
    if isinstance(structure, Nesting):  # which bounds them
        transitions = transitions.clip(-30, 30)
    return Scores(draw(allowed.mask.shape), transitions)


def enumerate_unit(case, allowed, unit):
    choices = [np.flatnonzero(row).tolist() for row in allowed.mask[allowed.rows(unit)]]
    return [labels for labels in itertools.product(*choices) if case.valid(labels, allowed, unit)]


def total_score(case, scores, allowed, unit, labels):
    total = sum(row[label] for row, label in zip(scores.labels[allowed.rows(unit)], labels))
    if scores.transitions is not None:
        total += sum(scores.transitions[pair] for pair in case.transitions(labels, allowed, unit))
    return total


def distribution(case, scores, allowed, unit):
    """Each allowed labelling's probability, and the log of their summed weights."""
    totals = {
        y: total_score(case, scores, allowed, unit, y) for y in enumerate_unit(case, allowed, unit)
    }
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
NESTINGS = {"nested": NestingCase("X", [], 9), "two-labels": NestingCase("XY", ["XY"], 5)}
PAIRINGS = {
    "one-target": PairingCase("ab", one_target="a", together=["ab"]),
    "one-to-one": PairingCase("ab", symmetric="b", one_target="ab", one_source="a"),
}
SUMMABLE = {**CHAINS, **ASSIGNMENTS, **NESTINGS, "free-pairs": PairingCase("ab", symmetric="b")}
COUNTABLE = {**SUMMABLE, **ORDERS}
CASES = {**COUNTABLE, **PAIRINGS}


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
