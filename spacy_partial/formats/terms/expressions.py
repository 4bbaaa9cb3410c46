"""Users' regular expressions, which must compile, and must not run for ever."""

from collections.abc import Callable
from functools import partial
from hashlib import sha1
from typing import Any

import regex
from spacy.tokens import Token

from ...errors import InputError, quote

MAX_SECONDS = 5.0  # for one expression on one text
_OF_TOKEN = {"TEXT": "text", "ORTH": "text", "LOWER": "lower_", "NORM": "norm_", "LEMMA": "lemma_"}


class TooSlow(InputError):
    """An expression that backtracks without end."""


def finder(expression: str, origin: str) -> Callable[[str], list[tuple[int, int]]]:
    """A function from a text to the offsets of the expression's matches."""
    try:
        compiled = regex.compile(expression)
    except (regex.error, OverflowError, RecursionError) as error:
        raise InputError(
            f"{origin}: the regular expression {quote(expression)} does not compile ({error}). "
            "Correct it."
        ) from None

    def find(text: str) -> list[tuple[int, int]]:
        try:
            return [match.span() for match in compiled.finditer(text, timeout=MAX_SECONDS)]
        except TimeoutError:
            raise TooSlow(
                f"{origin}: the regular expression {quote(expression)} takes more than "
                f"{MAX_SECONDS:g} seconds on {quote(text)}. Simplify it: a repeat within a repeat, "
                "as in (a+)+, is the usual cause."
            ) from None

    return find


def with_time_limits(token: dict[str, Any], origin: str) -> dict[str, Any]:
    """One token of a pattern. The Matcher cannot stop a REGEX, so an extension runs it."""
    token = dict(token)
    for key, value in list(token.items()):
        attribute = _OF_TOKEN.get(key.upper())
        if attribute and isinstance(value, dict) and isinstance(value.get("REGEX"), str):
            find = finder(value["REGEX"], origin)
            name = "partial_" + sha1(repr((attribute, value["REGEX"])).encode()).hexdigest()
            Token.set_extension(name, getter=partial(_has_match, find, attribute), force=True)
            token["_"] = {**token.get("_", {}), name: True}
            token[key] = {operator: v for operator, v in value.items() if operator != "REGEX"}
            if not token[key]:
                del token[key]
    return token


def _has_match(find: Callable[[str], list], attribute: str, token: Token) -> bool:
    return bool(find(getattr(token, attribute)))
