import itertools
import json

import pytest
from enumeration import allow_pairs, valid_order

from spacy_partial import InputError
from spacy_partial.structures import TABLES, CompositionTable, Order

CAUSES = {
    "inverse": {"CAUSES": "CAUSED_BY"},
    "compose": {"CAUSES": {"CAUSES": ["CAUSES"]}},
    "vague": "NONE",
    "earlier": ["CAUSES"],
}


def composed(table, first, second):
    """The labels that a and c may have, given `a first b` and `b second c`."""
    row = table.composition[table.labels.index(first), table.labels.index(second)]
    return tuple(itertools.compress(table.labels, row))


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_tables_allow_exactly_the_triangles_that_make_sense(table):
    for r, s, t in itertools.product(table.labels, repeat=3):
        assert (t in composed(table, r, s)) == valid_order([(0, 1, r), (1, 2, s), (0, 2, t)])


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_tables_survive_json(table):
    compose = {r: {s: composed(table, r, s) for s in table.labels} for r in table.labels}
    written = {key: getattr(table, key) for key in ("labels", "vague", "earlier")}
    written.update(inverse=dict(table.inverse), compose=compose)
    read = CompositionTable.from_dict(json.loads(json.dumps(written, sort_keys=True)))
    assert (read.composition == table.composition).all()
    assert (read.labels, read.vague, read.equal) == (table.labels, table.vague, table.equal)


def test_a_table_of_ones_own_is_closed_and_used():
    table = CompositionTable.from_dict(CAUSES)
    assert composed(table, "CAUSED_BY", "CAUSED_BY") == ("CAUSED_BY",)
    assert composed(table, "CAUSES", "NONE") == ("CAUSES", "NONE")
    order = Order(table)
    ring = allow_pairs(order, [["CAUSES"] * 4], [(0, 1), (1, 2), (2, 3), (3, 0)])
    assert not order.feasible(ring)[0]
    assert order.timeline(3, [(2, 1), (0, 1)], [0, 1]) == [2, 1, 0]


def test_a_timeline_is_complete_where_the_table_allows_cycles():
    order = Order(CompositionTable.from_dict({**CAUSES, "compose": {}}))
    assert order.timeline(3, [(0, 1), (1, 2), (2, 0)], [0, 0, 0]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"composition": {}}, "the key 'composition'"),
        ({"inverse": ["CAUSES"]}, "must be a mapping"),
        ({"inverse": {"CAUSES": "A", "A": "B"}}, "two inverses"),
        ({"inverse": {"CAUSES": 3}}, "the label 3"),
        ({"inverse": {f"R{k}": f"S{k}" for k in range(8)}}, "17 labels"),
        ({"vague": "CAUSES"}, "two inverses"),
        ({"compose": {"CAUSES": {"CAUSES": ["CAUSE"]}}}, "names 'CAUSE'"),
        ({"compose": {"CAUSES": {"CAUSES": "CAUSES"}}}, "Give a list"),
        ({"compose": {"CAUSES": {"CAUSES": []}}}, "no label for CAUSES followed by CAUSES"),
        ({"earlier": ["NONE"]}, "its inverse"),
        ({"labels": ["CAUSES"]}, "List each"),
    ],
)
def test_bad_tables_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        CompositionTable.from_dict({**CAUSES, **change})
