"""Progress on long work: a bar on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

_SECONDS_BETWEEN_LINES = 10


def progress(items: Iterable[Item], activity: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items. Work that ends quickly prints nothing."""
    if sys.stderr.isatty():
        yield from tqdm(items, desc=activity, total=total, leave=False, delay=1)
        return
    began = last_line = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            of_total = ""
            if total is not None:
                left = (time.monotonic() - began) / done * max(total - done, 0)
                of_total = f" of {total:,}, {tqdm.format_interval(left)} left"
            print(f"{activity}: {done:,}{of_total}", file=sys.stderr, flush=True)
            last_line = time.monotonic()
