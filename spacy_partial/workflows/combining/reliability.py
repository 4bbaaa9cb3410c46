"""Each source's precision and recall, as the consensus estimates them."""

from collections import Counter, defaultdict
from typing import Any

from ...pipeline.consensus import Verdicts
from ...stages import MarksByDoc
from ...stages.weighing import is_unlikely

_WORTH_IN_CHECKS = 10  # the estimate of a precision, beside marks that a person checked


def reliability(verdicts: Verdicts, marks: MarksByDoc) -> dict[str, dict[str, Any]]:
    """By name, with the same for each label under `labels`. None stands for 0 / 0.

    Recall is over the text that a source saw in full or, if there is none, over all that it marked.
    """
    poll, votes = verdicts.poll, verdicts.poll.votes
    totals: dict[str, dict[str, Counter]] = {name: defaultdict(Counter) for name in poll.names}

    def add(name: str, labels: tuple[str, ...], **amounts: float) -> None:
        for label in ("", *labels):
            totals[name][label].update(amounts)

    in_full = {m.by or m.source for given in marks for m in given if m.traits.exhaustive}
    for doc, given in enumerate(poll.ballots):
        found = [(mark, poll.variables(doc, mark)[:1]) for mark in verdicts.found[doc]]
        for name, said in given.items():
            claims = [m for m in said if m.kind == poll.stage.mark.name and not is_unlikely(m)]
            for mark in claims:
                if (chance := verdicts.chance(doc, name, mark)) is not None:
                    checked = bool(votes.sampled[poll.variables(doc, mark)].all())
                    add(
                        name,
                        mark.labels,
                        marks=1,
                        right=chance,
                        checked=checked,
                        passed=checked * chance,
                    )
            stated = {(mark[1:4], mark.link) for mark in claims}
            for mark, first in found:
                if name not in in_full or votes.said[poll.votes_of(name, first)].any():
                    chance = mark.probability or 0.0
                    add(
                        name,
                        mark.labels,
                        there=chance,
                        hit=chance * ((mark[1:4], mark.link) in stated),
                    )
    return {
        name: {
            **_estimates(by_label[""]),
            "labels": {label: _estimates(by_label[label]) for label in sorted(by_label) if label},
        }
        for name, by_label in totals.items()
    }


def _estimates(total: Counter) -> dict[str, Any]:
    precision = recall = None
    if total["marks"]:
        guessed = _WORTH_IN_CHECKS * total["right"] / total["marks"]
        precision = round((guessed + total["passed"]) / (_WORTH_IN_CHECKS + total["checked"]), 4)
    if total["there"]:
        recall = round(total["hit"] / total["there"], 4)
    return {"marks": total["marks"], "precision": precision, "recall": recall}
