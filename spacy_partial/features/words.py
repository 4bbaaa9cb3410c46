"""Attributes of a word that need nothing but its spelling, as hashes.

Rough word classes let a small corpus generalise without a tagger. `word_group` knows English
function words and endings, and `casing` stands for it in other languages. Saved models depend on
these groups, so a change needs a new column name.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from spacy.lang.lex_attrs import word_shape
from spacy.pipeline import Sentencizer
from spacy.strings import hash_string  # type: ignore[attr-defined]

_CLOSED_CLASSES = {
    "be": "be am is are was were been being 'm 're get gets got gotten getting",
    "have": "have has had having 've",
    "do": "do does did",
    "modal": "will would shall should can could may might must 'll 'd ca wo",
    "negation": "not n't never",
    "person": "i we you he she they me us him them who someone anyone everyone people",
    "thing": "it this that these those which what something anything everything nothing",
    "possessive": "my our your his her its their whose",
    "determiner": "a an the some any no every each another all both",
    "conjunction": "and but or",
    "subordinator": "if because although though unless whether since",
    "place": "in at on near inside outside around under over between here there where",
    "preposition": "of for from with about into onto as like through against without",
    "when": "when while before after until till during once",
    "time": """
        now then today tonight tomorrow yesterday ago soon already again always often still yet
        recently currently later earlier ever sometimes time times minute minutes hour hours day
        days week weeks weekend month months year years morning afternoon evening night monday
        tuesday wednesday thursday friday saturday sunday january february march april june july
        august september october november december
    """,
    "to": "to",
    "by": "by",
}
_GROUPS = {word: group for group, words in _CLOSED_CLASSES.items() for word in words.split()}
_ENDINGS = ("ing", "ed", "en", "ly", "ion", "ment", "al", "s")
WORD, SPACE, PARAGRAPH, FULL_STOP, PUNCTUATION = range(5)

# Treebanks and word processors spell these differently from plain text.
_RESPELT = {
    **{"``": '"', "''": '"', "`": "'", "—": "--", "…": "..."},
    **{"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"},
}
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_FULL_STOPS = frozenset(Sentencizer.default_punct_chars)


def word_group(word: str) -> str:
    if group := _GROUPS.get(word.lower()):
        return group
    if not word[0].isalpha():
        return casing(word)
    ending = next((ending for ending in _ENDINGS if word.lower().endswith(ending)), None)
    return f"-{ending}" if ending and len(word) > 3 else casing(word)


def casing(word: str) -> str:
    if not word[0].isalpha():
        return "number" if word[0].isdigit() else "symbol"
    return "capital" if word[0].isupper() else "plain"


def _plain(word: str) -> str:
    if word.isascii():
        return _RESPELT.get(word, word)
    return _RESPELT.get(word) or unicodedata.normalize("NFC", word).translate(_QUOTES)


def _script(word: str) -> str:
    """The type of its first character: hiragana, katakana, cjk, latin, digit and so on."""
    first = unicodedata.normalize("NFKC", word)[:1] or word[0]
    if not first.isalpha():
        return "digit" if first.isdigit() else "symbol"
    return "numeral" if first.isnumeric() else re.split("[ -]", unicodedata.name(first, ""))[0]


@lru_cache
def word_attribute(name: str) -> Callable[[str], str] | None:
    """The function that a name such as `lower` or `suffix3` stands for, if any."""
    if affix := re.fullmatch(r"(prefix|suffix)([1-9])", name):
        size = int(affix[2])
        part = slice(size) if affix[1] == "prefix" else slice(-size, None)
        return lambda word: word.lower()[part]
    named: dict[str, Callable[[str], str]] = {
        "word": str,
        "lower": str.lower,
        "shape": word_shape,
        "group": word_group,
        "casing": casing,
        "script": _script,
    }
    return named.get(name)


def word_attributes(words: list[str], names: tuple[str, ...]) -> np.ndarray:
    """uint64 (n_words, n_names)."""
    plain, functions = list(map(_plain, words)), filter(None, map(word_attribute, names))
    hashes = [list(map(hash_string, map(function, plain))) for function in functions]
    return np.array(hashes, dtype=np.uint64).reshape(len(names), len(words)).T


def word_class(word: str) -> int:
    """The part that a word plays in dividing text."""
    if word.isalnum():
        return WORD
    if word.isspace():
        return PARAGRAPH if "\u2029" in word or len(f"{word}.".splitlines()) > 2 else SPACE
    if word in _FULL_STOPS:
        return FULL_STOP
    is_punctuation = all(unicodedata.category(c).startswith("P") for c in _plain(word))
    return PUNCTUATION if is_punctuation else WORD
