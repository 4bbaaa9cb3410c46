"""What `evaluate` says about one comparison, in words and as flat scores."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from ...formats.summary import doubt_as_gold
from ...learning.span_evidence import MOSTLY_WHOLE
from ...stages import Comparison, Counts
from ...tables import table
from .tally import SEVERAL, Estimate, Group, Tally, by_group

_ERRORS_SHOWN = 6
_NAMES = {"p": "precision", "r": "recall", "f": "F1", "acc": "accuracy"}


class Report:
    """`comparison` gives the name. The flags say whether scores by label and errors are given."""

    def __init__(self, comparison: Comparison, tally: Tally, by_label: bool, errors: bool) -> None:
        self.comparison, self.tally = comparison, tally
        self._detailed, self._with_errors = by_label, errors
        self.counts = counts = tally.counts
        self._is_accuracy = comparison.measure == "acc"
        self._of_spans = comparison.has_merit
        self._unjudged = counts.predicted - counts.right - counts.wrong
        partial = self._of_spans and counts.known < counts.variables
        self._spans_only = self._of_spans and counts.on_spans_only
        self._keys = "r" if self._spans_only else "prf"
        # Unless tokens were hidden at random, what is judged is no fair sample of the predictions.
        self._selective = partial and counts.gold > MOSTLY_WHOLE * counts.marked

    def scores(self) -> dict[str, float]:
        name, tally = self.comparison.name, self.tally
        scores = self.counts.scores(name)
        if self._of_spans:
            scores[f"{name}_merit"] = self.counts.merit
        if tally.rejected:
            scores[f"{name}_rejected"] = tally.still_predicted.total() / tally.rejected.total()
        for label, n in tally.rejected.items():
            scores[f"{name}_label_{label}_rejected"] = tally.still_predicted[label] / n
        named = {"": self._overall} | {f"_{key}": group for key, group in self._by_seen.items()}
        named |= {f"_label_{label}": group for label, group in self._by_label.items()}
        for infix, group in named.items():
            for key, (value, interval) in self._trusted(group).items():
                scores.setdefault(f"{name}{infix}_{key}", value)
                for edge, limit in zip(("low", "high"), interval or ()):
                    scores[f"{name}{infix}_{key}_{edge}"] = limit
        return scores

    def lines(self, all_errors: bool = False) -> list[str]:
        tally, findings = self.tally, self.comparison.stage.findings
        lines = [
            *describe(self.comparison, self.counts, self._spans_only),
            *self._caveat(),
            *self._intervals(),
        ]
        if self._with_errors and (doubt := doubt_as_gold(tally.sources)):
            lines.append(f"  {doubt}")
        if tally.rejected:
            lines.append(
                f"  Rejections: {tally.still_predicted.total():,} of the "
                f"{tally.rejected.total():,} {findings} that the marks reject are still predicted."
            )
            for label, n in sorted(tally.rejected.items()):
                lines.append(f"    {label}: {tally.still_predicted[label]:,} of {n:,}")
        seen = {f"{key} names": group for key, group in self._by_seen.items()}
        if rows := [*self._rows(self._by_label), *self._rows(seen)]:
            heading = ["", "marked", *(f"{_NAMES[key]} {'':12}" for key in self._keys)]
            lines += ["", *table([heading, *rows])]
        if SEVERAL in self._by_label:
            lines.append(f'  "{SEVERAL}" has the missed marks that allow more than one label.')
        return lines + (self._errors(all_errors) if self._with_errors else []) + [""]

    @cached_property
    def _units(self) -> tuple:
        return self.tally.units()

    def _groups(self, names: list[str] | None) -> dict[str, Group]:
        outcomes = [verdict.outcome for verdict in self.tally.verdicts]
        return by_group(names, outcomes, *self._units[:2]) if names else {}

    @cached_property
    def _overall(self) -> Group:
        return self._groups([""] * len(self.tally.verdicts)).get("", Group(0, {}))

    @cached_property
    def _by_label(self) -> dict[str, Group]:
        labelled = self._detailed and self.comparison.stage.question.takes_labels
        groups = self._groups(self.tally.labels() if labelled else None)
        return dict(sorted(groups.items(), key=lambda item: (item[0] == SEVERAL, -item[1].gold)))

    @cached_property
    def _by_seen(self) -> dict[str, Group]:
        return self._groups(self.tally.seen() if self._detailed else None)

    def _trusted(self, group: Group) -> dict[str, Estimate]:
        """Every token gets a tag, so the recall of all tags is their accuracy."""
        if self._is_accuracy and group is self._overall:
            return {"acc": group.scores["r"]} if group.gold else {}
        return {key: estimate for key, estimate in group.scores.items() if key in self._keys}

    def _caveat(self) -> list[str]:
        counts, name, findings = self.counts, self.comparison.name, self.comparison.stage.findings
        compare = (
            f"compare models on this corpus by {name}_merit ({100 * counts.merit:.2f}), a score "
            "that allows for missing marks."
        )
        if self._spans_only:
            return [
                f"  Precision and F1 cannot be measured: the marks say where {findings} are, but "
                "not where there are none, so a wrong prediction goes unnoticed.",
                f"  Trust the recall, and {compare} For precision, annotate some texts completely.",
            ]
        if not (self._selective and self._unjudged > counts.predicted / 100):
            return []
        low, high = counts.right / counts.predicted, 1 - counts.wrong / counts.predicted
        return [
            f"  Precision and F1 cover only the predictions that could be checked, which are a "
            f"biased sample. The true precision lies between {100 * low:.2f} and {100 * high:.2f}.",
            f"  Trust the recall, and {compare}",
        ]

    def _intervals(self) -> list[str]:
        _, n_units, units = self._units
        shown = [
            f"{_NAMES[key]} {100 * estimate.interval[0]:.1f} to {100 * estimate.interval[1]:.1f}"
            for key, estimate in self._trusted(self._overall).items()
            if estimate.interval
        ]
        return [f"  95% intervals, over {n_units:,} {units}: {', '.join(shown)}."] if shown else []

    def _rows(self, groups: Mapping[str, Group]) -> list[list[str]]:
        def cell(estimate: Estimate | None) -> str:
            low, high = (estimate and estimate.interval) or (0, 0)
            # If all of a few are right, every resample agrees. That is no certainty.
            interval = f"({100 * low:.1f}-{100 * high:.1f})" if low < high else ""
            return f"{f'{100 * estimate.value:.1f}' if estimate else '-'} {interval:>12}"

        return [
            [name, f"{group.gold:,}", *(cell(group.scores.get(key)) for key in self._keys)]
            for name, group in groups.items()
        ]

    def _errors(self, every: bool) -> list[str]:
        mistakes = self.tally.mistakes()
        if not mistakes:
            return []
        kinds = Counter(mistake.kind for mistake in mistakes).most_common()
        heading = f"  Errors: {', '.join(f'{n:,} {kind}' for kind, n in kinds)}."
        if not every and len(mistakes) > _ERRORS_SHOWN:
            heading += " Here are a few; --all-errors lists them all."
            mistakes = [mistakes[k * len(mistakes) // _ERRORS_SHOWN] for k in range(_ERRORS_SHOWN)]
        return ["", heading, *(mistake.line for mistake in mistakes)]


def describe(comparison: Comparison, counts: Counts, spans_only: bool) -> list[str]:
    name, description, stage, *_ = comparison
    f, p, r, coverage, accuracy, known, *_ = counts.scores(name).values()
    if comparison.measure == "acc":
        return [
            f"{name}_acc {100 * accuracy:.2f}   ({description})",
            f"  Checked {counts.known:,} of {counts.variables:,} tokens ({known:.1%}).",
        ]
    scores = f"{name}_f {100 * f:.2f}   precision {100 * p:.2f}   recall {100 * r:.2f}"
    if spans_only:
        scores = f"{name}_r {100 * r:.2f}   {name}_merit {100 * counts.merit:.2f}"
    lines = [
        f"{scores}   ({description})",
        f"  Checked {counts.right + counts.wrong:,} of {counts.predicted:,} predictions "
        f"({coverage:.1%}). The corpus marks {counts.gold:,}.",
    ]
    if counts.known < counts.variables:
        lines.append(
            f"  The marks cover {counts.known:,} of {counts.variables:,} "
            f"{stage.variables} ({known:.1%}); the prediction agrees on {accuracy:.2%} of those."
        )
    return lines
