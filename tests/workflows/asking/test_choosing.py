from collections import Counter
from itertools import islice

import numpy as np

from spacy_partial.workflows.asking import choosing
from spacy_partial.workflows.asking.choosing import Offers, Pick, at_random, confirming


def offers(worth, group, tokens=20, twin=None, spans=np.inf):
    numbers = np.arange(len(worth))
    twin = numbers + 100 if twin is None else np.array(twin) + 100
    tokens, spans = np.full(len(numbers), tokens), np.full(len(numbers), spans, dtype=float)
    return Offers(np.array(worth), np.array(group), tokens, numbers, twin, spans)


def by_worth(offered, count, reading):
    return [pick.row for pick in islice(choosing.by_worth(offered, reading), count)]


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


def test_a_sentence_is_asked_whole_when_that_gives_more_for_its_time():
    spread_out = offers([0.3] * 5, [0] * 5, spans=0.15)
    assert list(choosing.by_worth(spread_out, 0.1)) == [Pick(0, is_whole=True)]
    # One doubt among eight names that would all have to be marked
    among_names = offers([0.9] + [0.0] * 8, [0] * 9, tokens=9, spans=1.0)
    assert next(choosing.by_worth(among_names, 0.1)) == Pick(0, is_whole=False)


def test_guesses_are_confirmed_among_whole_sentences_until_they_run_out():
    chances = [0.9] * 8 + [0.1] * 8
    picks = confirming(offers(chances, range(16), spans=chances), 11, 0.1)
    assert "".join("S" if pick.is_whole else "g" for pick in picks) == "gggSgggSSSS"
    assert len({pick.row for pick in picks}) == 11


def test_random_questions_are_spread_evenly_or_fill_passages():
    even = offers(np.zeros(100), np.arange(100) // 10)
    for scheme, expected in [("espa", [2] * 10), ("complete", [10] * 2)]:
        chosen = at_random(even, 20, scheme, np.random.default_rng(0))
        assert list(Counter(even.group[chosen].tolist()).values()) == expected
