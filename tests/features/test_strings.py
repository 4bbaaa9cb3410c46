import numpy as np

from spacy_partial.features.strings import Strings


def test_occurrences_agree_with_searching():
    rng = np.random.default_rng(0)
    words = rng.choice(rng.integers(2**63, size=3, dtype=np.uint64), 60)
    firsts, within = rng.integers(56, size=40), rng.random(60) < 0.7
    lasts, listed = firsts + rng.integers(4, size=40), words.tolist()
    expected = [
        sum(
            listed[k : k + last - first + 1] == listed[first : last + 1]
            for k in within.nonzero()[0]
        )
        for first, last in zip(firsts, lasts)
    ]
    assert Strings(words).occurrences(firsts, lasts, within).tolist() == expected
