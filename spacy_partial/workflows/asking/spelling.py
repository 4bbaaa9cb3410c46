"""Guessing names by their spelling, where there is no model of any kind."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from spacy.tokens import Doc

from ...problems import TokenTable
from .guesses import Guess

_NAME, _MAYBE_NAME, _LONG_WORD = 0.7, 0.3, 0.15  # chances
_FEW_NAMES = 0.02  # of the tokens. In such text, what people look for mostly has no capital.
_LONG = 8  # letters. Technical terms have no capital, but are rarely shorter.
_SAMPLE = 1000  # Docs, and tokens of each


class SpellingGuesser:
    """A run of capitalised words is likely a name if the pool never has one of them in lower case.
    It is less so at the start of a sentence, or in a pool with few such words.

    It reads only the tokens' text, since a bare Vocab gives them no other attribute.
    """

    def __init__(self, pool: Sequence[Doc]) -> None:
        self._spellings = {token.text for doc in pool for token in doc}
        sample = [t.text for doc in pool[:: len(pool) // _SAMPLE + 1] for t in doc[1:_SAMPLE]]
        n_names = sum(word.istitle() and word.lower() not in self._spellings for word in sample)
        self._name = _NAME if n_names >= _FEW_NAMES * len(sample) else _MAYBE_NAME

    def __call__(self, docs: Sequence[Doc], tokens: TokenTable) -> Iterator[Guess]:
        for number, doc in enumerate(docs):
            rows, chances = tokens.rows(number), {}
            for row, index in enumerate(tokens.indices[rows].tolist(), rows.start):
                word, opens = doc[index].text, tokens.opens_passage[row]
                is_rare = word.lower() not in self._spellings
                if word != word.lower() and len(word) > 1 and (is_rare or not opens):
                    chances[row] = (_MAYBE_NAME if opens else self._name) if is_rare else _LONG_WORD
                elif len(word) >= _LONG and word.isalpha():
                    yield Guess(range(row, row + 1), (), _LONG_WORD)
            for _, run in groupby(enumerate(chances), lambda pair: pair[1] - pair[0]):
                together = [row for _, row in run]
                chance = max(chances[row] for row in together)
                yield Guess(range(together[0], together[-1] + 1), (), chance)
