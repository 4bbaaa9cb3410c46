"""An annotator who answers questions from a corpus's gold."""

import numpy as np

from spacy_partial.annotation.questions import Answer, Found, Question
from spacy_partial.problems import Problem


class Oracle:
    """Answers about a task's last stage, as fully as the page allows with one answer."""

    def __init__(self, gold: Problem) -> None:
        tokens, self._structure = gold.tokens, gold.structure
        self._mask, anchors = gold.evidence.mask, gold.anchors
        self._starts = tokens.starts[anchors[:, 0]].tolist()
        self._ends = tokens.ends[anchors[:, 0]].tolist()
        docs, keys = gold.owners.tolist(), [self._starts]
        if anchors.shape[1] > 1:
            keys += [tokens.ends[anchors[:, 1]].tolist(), tokens.starts[anchors[:, 2]].tolist()]
        self._rows = {key: row for row, key in enumerate(zip(docs, *keys))}
        self._names = np.array(self._structure.answers)

    def __call__(self, question: Question) -> Answer | None:
        """None where the gold does not say."""
        linked = (question.end, question.link[0]) if question.link else ()
        row = self._rows[question.doc, question.start, *linked]
        if question.traits.is_whole:
            return self._sentence(row, question.end)
        if question.kind == "span":
            return self._span(row, question.end)
        labels = self._labels(row)
        if self._mask[row].all() or (question.kind == "boundary" and len(labels) > 1):
            return None
        if question.kind == "boundary":
            return Answer("yes" if labels[0][0] == "B" else "no")
        return Answer(labels=labels)

    def _labels(self, row: int) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._names[self._mask[row]].tolist()))

    def _sentence(self, row: int, end: int) -> Answer | None:
        """Every gold span that touches it."""
        found: dict[Found, None] = {}
        while True:
            if not (answer := self._span(row, self._ends[row])):
                return None
            found.update({Found(*edges, answer.labels): None for edges in answer.spans})
            if self._ends[row] >= end:
                return Answer(found=tuple(found))
            row += 1

    def _span(self, row: int, end: int) -> Answer | None:
        """The first gold span that the question touches, with its own edges and label."""
        while self._labels(row) == ("O",):
            if self._ends[row] >= end:
                return Answer("none")
            row += 1
        first = last = row
        while self._prefixes(first) in ({"I"}, {"L"}):
            first -= 1
        while self._prefixes(last) in ({"B"}, {"I"}):
            last += 1
        if any(len(self._prefixes(inside)) > 1 for inside in range(first, last + 1)):
            return None
        labels = tuple(tag[2:] for tag in self._labels(first))
        return Answer(labels=labels, spans=((self._starts[first], self._ends[last]),))

    def _prefixes(self, row: int) -> set[str]:
        return {self._structure.labels[tag][0] for tag in np.flatnonzero(self._mask[row])}
