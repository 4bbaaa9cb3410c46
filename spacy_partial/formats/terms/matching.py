"""Finding a list's terms in Docs, however those were divided into tokens."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from spacy.errors import MatchPatternError
from spacy.language import Language
from spacy.matcher import Matcher
from spacy.tokens import Doc
from spacy.util import filter_spans

from ...errors import InputError, quote
from ..base import trimmed
from .expressions import TooSlow, finder, with_time_limits
from .lists import Term

_SHORT = 4  # capitals up to this length keep their case: NO is a gas, and no is not

# Thai to Myanmar, Khmer, kana, Han and Hangul: words there have no spaces, or take endings.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_PIECE = re.compile(rf"[^\W\d_{_UNSPACED}]+|\d+|\S")
_ANNOTATION = ("TAG", "POS", "LEMMA", "MORPH", "DEP")
_PLAIN = str.maketrans("\u2018\u2019\u02bc\u201c\u201d\u2010\u2012\u2013\u2212", "'''\"\"----")


class Match(NamedTuple):
    """Character offsets, the labels of all the terms found there, and those terms."""

    start: int
    end: int
    labels: tuple[str, ...]
    terms: tuple[Term, ...] = ()


@lru_cache(maxsize=1 << 16)
def pieces(text: str) -> tuple[str, ...]:
    """Runs of letters, runs of digits, and single signs: what any tokenizer leaves whole."""
    return tuple(_PIECE.findall(unicodedata.normalize("NFKC", text).translate(_PLAIN)))


def is_unspaced(text: str) -> bool:
    return bool(re.search(f"[{_UNSPACED}]", text))


def spelling(text: str) -> str:
    """Equal for two terms that match alike."""
    keeps_case = text.isupper() and sum(map(str.isalpha, text)) <= _SHORT
    return " ".join(pieces(text) if keeps_case else map(_folded, pieces(text)))


@lru_cache(maxsize=1 << 16)
def _folded(piece: str) -> str:
    return piece.casefold().replace("i\u0307", "i")  # the Turkish İ


class TermMatcher:
    """Terms and texts are both cut into `pieces`, so that `alpha-methyldopa` is found in
    `alpha - methyldopa`. A match must cover whole tokens.

    The spellings are searched in a sorted list. spaCy's PhraseMatcher takes 8 KB for each.
    """

    def __init__(self, terms: Iterable[Term], nlp: Language) -> None:
        self._nlp, self._patterns = nlp, Matcher(nlp.vocab)
        self._by_spelling: dict[str, list[Term]] = {}
        self._by_key: dict[int, Term] = {}
        self._expressions = []
        for term in terms:
            if term.expression:
                self._expressions.append((term, finder(term.expression, term.origin)))
                continue
            if term.pattern:
                self._add_pattern(term)
                continue
            forms = {spelling(term.text)}
            if "'" in pieces(term.text):  # a tokenizer may cut a run of letters here: do n't
                forms.add(spelling(" ".join(token.text for token in nlp.make_doc(term.text))))
            for form in forms:
                if (terms_of_form := self._by_spelling.setdefault(form, [term]))[-1] is not term:
                    terms_of_form.append(term)
        tokens = (token for term in self._by_key.values() for token in term.pattern)
        self._reads_annotation = any(key.upper() in _ANNOTATION for each in tokens for key in each)
        folded = ((form, _folded(form)) for form in self._by_spelling)
        self._sorted = sorted(form if form == lower else lower for form, lower in folded)

    def __call__(self, doc: Doc) -> list[Match]:
        """The longest matches that do not overlap, in the order of the text."""
        return longest(self.candidates(doc)[0])

    def candidates(self, doc: Doc) -> tuple[list[Match], list[Match]]:
        """Every match on whole tokens, and those with an edge inside a token."""
        whole: list[Match] = []
        inside: list[Match] = []
        searches = self._match_phrases, self._match_patterns, self._match_expressions
        for match, fits in (found for search in searches for found in search(doc)):
            (whole if fits else inside).append(match)
        return whole, inside

    def _match_phrases(self, doc: Doc) -> Iterator[tuple[Match, bool]]:
        words: list[str] = []
        extents: list[tuple[int, int]] = []  # the offsets of each piece's token
        lefts: list[int] = []  # and about where the piece itself starts
        for start, end, parts in _pieces_by_token(doc):
            words += parts
            extents += [(start, end)] * len(parts)
            lefts += (
                min(k, end - 1) for k in accumulate(map(len, parts[:-1]), initial=start) if parts
            )
        folded = list(map(_folded, words))
        for first, end in self._phrases(folded):
            terms = self._by_spelling.get(" ".join(words[first:end]))
            if terms := terms or self._by_spelling.get(" ".join(folded[first:end])):
                opens = first == 0 or extents[first - 1] != extents[first]
                closes = end == len(words) or extents[end] != extents[end - 1]
                right = extents[end - 1][1] if closes else max(lefts[end], lefts[first] + 1)
                yield _match(lefts[first], right, terms), opens and closes

    def _phrases(self, folded: list[str]) -> Iterator[tuple[int, int]]:
        """The runs of pieces that spell a term, in any case."""
        spellings, n = self._sorted, len(self._sorted)
        for first, start in enumerate(folded):
            end, k = first + 1, 0
            while (k := bisect_left(spellings, start, k)) < n and spellings[k].startswith(start):
                if spellings[k] == start:
                    yield first, end
                if end == len(folded):
                    break
                start, end = f"{start} {folded[end]}", end + 1

    def _match_expressions(self, doc: Doc) -> Iterator[tuple[Match, bool]]:
        text = doc.text if self._expressions else ""
        for term, find in self._expressions:
            for start, end in (trimmed(*extent, text) for extent in find(text)):
                if start < end:
                    yield _match(start, end, [term]), doc.char_span(start, end) is not None

    def _match_patterns(self, doc: Doc) -> Iterator[tuple[Match, bool]]:
        """A token pattern was written for the tokenizer's tokens, or else for the corpus's."""
        if not self._by_key:
            return
        again = self._nlp.tokenizer(doc.text)
        same = [token.idx for token in again] == [token.idx for token in doc]
        for version in [doc] if same or self._reads_annotation else [doc, again]:
            try:
                found: Any = self._patterns(version, as_spans=True)
            except TooSlow:
                raise
            except (ValueError, AttributeError) as error:
                raise InputError(
                    "A token pattern reads something that the corpus lacks. Use only the tokens' "
                    f"text, such as LOWER or SHAPE, or annotate the corpus first. ({error})"
                ) from None
            for span in found:
                if tokens := [token for token in span if not token.is_space]:
                    start, end = tokens[0].idx, tokens[-1].idx + len(tokens[-1])
                    fits = doc.char_span(start, end) is not None
                    yield _match(start, end, [self._by_key[span.label]]), fits

    def _add_pattern(self, term: Term) -> None:
        key = f"pattern {len(self._by_key)}"
        try:
            self._patterns.add(key, [[with_time_limits(t, term.origin) for t in term.pattern]])
        except InputError:
            raise
        except (MatchPatternError, ValueError, TypeError, KeyError, re.error) as error:
            raise InputError(
                f"{term.origin}: spaCy's Matcher refuses the pattern {quote(term.text)}. Correct "
                f"it. ({' '.join(str(error).split())})"
            ) from None
        self._by_key[self._nlp.vocab.strings[key]] = term


def _pieces_by_token(doc: Doc) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """With offsets. Where each character is a token, a run of letters or digits counts as one."""
    run: list[str] = []
    first = last = 0
    for token in doc:
        text, start = token.text, token.idx
        parts = ("\n",) if text.isspace() and text.count("\n") > 1 else pieces(text)
        single = len(parts) == 1 and len(parts[0]) == 1 and parts != ("\n",)
        if run and not (single and start == last and len(pieces(run[-1] + parts[0])) == 1):
            yield first, last, ("".join(run),)
            run = []
        if single:
            first, last = first if run else start, start + len(text)
            run += parts
        else:
            yield start, start + len(text), parts
    if run:
        yield first, last, ("".join(run),)


def _match(start: int, end: int, terms: Sequence[Term]) -> Match:
    labels = {label for term in terms for label in term.labels}
    return Match(start, end, tuple(sorted(labels)), tuple(terms))


def longest(matches: Iterable[Match]) -> list[Match]:
    """Matches with the same edges become one. Of two that overlap, the longer or earlier stays."""
    by_place: dict[tuple[int, int], Match] = {}
    for match in matches:
        if other := by_place.get(match[:2]):
            labels = tuple(sorted({*other.labels, *match.labels}))
            terms = (*other.terms, *(term for term in match.terms if term not in other.terms))
            match = match._replace(labels=labels, terms=terms)
        by_place[match.start, match.end] = match
    return filter_spans(by_place.values())  # type: ignore[arg-type, return-value]
