"""Budgets and shares, which are per cent."""

from ..errors import InputError, quote


def per_cent(text: str, option: str) -> float:
    """`30` and `30%` are 30. `0.3` might mean that too, so it needs the sign."""
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        raise InputError(f"{option} is {quote(text)}. Give a per cent, such as 30.") from None
    if not 0 <= value <= 100:
        raise InputError(f"{option} is {text}. Give a per cent from 0 to 100.")
    if "%" not in text and (0 < value < 1 or (value == 1 and "." in text)):
        raise InputError(
            f"{option} is {text}, which is ambiguous: it is in per cent. Write {value * 100:g} "
            f"for {value:.0%}, or {text}% if you mean that little."
        )
    return int(value) if value.is_integer() else value
