"""Which tab has which passages, so that no two people work on one by accident."""

import time
from collections.abc import Collection

_LEASE = 5.0  # seconds after a tab last named a passage for which it is kept from the others


class Leases:
    """They live in memory. After a restart, each tab says again what it holds."""

    def __init__(self) -> None:
        self._until: dict[tuple[str, int], float] = {}

    def of_others(self, tab: str) -> set[int]:
        now = time.monotonic()
        self._until = {held: until for held, until in self._until.items() if until > now}
        return {passage for other, passage in self._until if other != tab}

    def give(self, tab: str, passages: Collection[int]) -> None:
        """In place of those that it had."""
        self._until = {held: until for held, until in self._until.items() if held[0] != tab}
        self._until.update({(tab, passage): time.monotonic() + _LEASE for passage in passages})

    def renew(self, tab: str, passages: Collection[int] | None) -> bool:
        """Returns whether another tab has taken one meanwhile. None is all that it has."""
        taken = self.of_others(tab)
        own = {passage for other, passage in self._until if other == tab}
        wanted = own if passages is None else set(passages)
        lost = (wanted & taken) - own
        self._until.update({(tab, p): time.monotonic() + _LEASE for p in wanted - lost})
        return bool(lost)
