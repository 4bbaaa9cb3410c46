"""From relations between events to one line of events."""

import heapq
from collections import defaultdict

import numpy as np

from .closure import Closure


def sort_events(closure: Closure, events: np.ndarray, n_events: int) -> list[int]:
    """Sort topologically, lowest number first. `events` are those that the closure numbers."""
    table, sets = closure.table, closure.matrix()
    earlier = sum(1 << table.labels.index(label) for label in table.earlier)
    equal = 0 if table.equal is None else 1 << table.labels.index(table.equal)
    ahead = sets | earlier == earlier
    # Equal events have the same relations, so the first of them stands for all.
    leaders = np.arange(n_events)
    if len(events):
        leaders[events] = events[((sets == equal) | np.eye(len(events), dtype=bool)).argmax(axis=1)]
    ahead[leaders[events] != events] = False
    groups = defaultdict(list)
    for event, leader in enumerate(leaders.tolist()):
        groups[leader].append(event)

    index = {event: k for k, event in enumerate(events.tolist())}
    waiting = ahead.sum(axis=0)
    ready = [leader for leader in groups if leader not in index or not waiting[index[leader]]]
    line: list[int] = []
    while groups:
        # Nothing is ready only if a user's table lets its "earlier" labels form a cycle.
        leader = heapq.heappop(ready) if ready else min(groups)
        if leader not in groups:
            continue
        line += groups.pop(leader)
        if leader in index:
            following = ahead[index[leader]]
            waiting -= following
            for event in events[following & (waiting == 0)].tolist():
                heapq.heappush(ready, event)
    return line
