from collections import Counter

import numpy as np

from spacy_partial.workflows.asking.choosing import Offers, at_random, by_worth


def offers(worth, group, tokens=20, twin=None):
    numbers = np.arange(len(worth))
    twin = numbers + 100 if twin is None else np.array(twin) + 100
    return Offers(np.array(worth), np.array(group), np.full(len(numbers), tokens), numbers, twin)


SCATTERED = offers([0.9, 0.1, 0.8, 0.6, 0.6, 0.6, 0.01], [0, 0, 1, 2, 2, 2, 2])


def test_free_reading_takes_the_best_wherever_they_are():
    assert by_worth(SCATTERED, 3, 0.0)[:2] == [0, 2]


def test_dear_reading_takes_the_passage_that_repays_it():
    assert by_worth(SCATTERED, 3, 0.3) == [3, 4, 5]


def test_a_passage_that_is_read_anyway_offers_its_lesser_questions():
    # 0.3 for one more answer beats 0.8 for an answer and six of reading.
    assert by_worth(offers([0.9, 0.3, 0.8], [0, 0, 1]), 2, 0.3) == [0, 1]
    assert sorted(by_worth(SCATTERED, 99, 0.3)) == list(range(7))


def test_a_near_repeat_waits():
    assert by_worth(offers([0.9, 0.9, 0.5], [0, 1, 2], twin=[0, 0, 1]), 3, 0.0) == [0, 2, 1]


def test_random_questions_are_spread_evenly_or_fill_passages():
    even = offers(np.zeros(100), np.arange(100) // 10)
    for scheme, expected in [("espa", [2] * 10), ("complete", [10] * 2)]:
        chosen = at_random(even, 20, scheme, np.random.default_rng(0))
        assert list(Counter(even.group[chosen].tolist()).values()) == expected
