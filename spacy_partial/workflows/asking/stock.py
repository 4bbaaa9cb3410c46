"""Guessing with any spaCy pipeline that sets entities, spans or tags."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from spacy.language import Language
from spacy.tokens import Doc

from ...annotation import label_set
from ...annotation.marks import BAR
from ...errors import InputError, listing, quote
from ...pipeline.route import with_given_tokens
from ...problems import TokenTable
from ...tasks import Task
from .guesses import Guess

_CHANCE = 0.8
_SAMPLE = 500  # Docs, which show the labels of a component that declares none

Finding = tuple[int, int, str]  # by characters


def read_label_map(text: str) -> dict[str, str]:
    """`PERSON=PER,GPE=LOC|ORG` as a dictionary."""
    label_map = {}
    for pair in filter(str.strip, text.split(",")):
        theirs, _, ours = map(str.strip, pair.rpartition("="))
        if not theirs or not ours or theirs in label_map:
            raise InputError(
                f"--label-map has {quote(pair)}. Name each of the pipeline's labels once, with "
                "yours after it, as in PERSON=PER,GPE=LOC."
            )
        label_map[theirs] = "|".join(label_set(ours))
    return label_map


class PipelineGuesser:
    """A label that `label_map` lacks stands for the one of `labels` with its name, in any case.
    If neither names any, the pipeline's labels are taken as they are.

    labels: those that it can propose. said: what became of the pipeline's labels, in words.
    """

    def __init__(
        self,
        nlp: Language,
        name: str,
        task: Task,
        pool: Sequence[Doc],
        labels: Collection[str],
        label_map: Mapping[str, str],
    ) -> None:
        self._nlp, self._reads_spans = nlp, task.finds_spans
        self._found: dict[str, list[Finding]] = {}
        sample = pool[:: max(len(pool) // _SAMPLE, 1)]
        seen = Counter(label for found in self._findings(sample) for _, _, label in found)
        theirs = list(dict.fromkeys([*(label for label, _ in seen.most_common()), *self._named()]))
        if not theirs:
            kinds = "entities or spans" if self._reads_spans else "tags"
            raise InputError(
                f"{name} has no {task.factory}, and sets no {kinds} in these texts. Give a "
                "pipeline that does, or leave out --pipeline."
            )
        if unknown := [label for label in label_map if label not in theirs]:
            raise InputError(
                f"--label-map names {quote(unknown[0])}, which is no label of {name}. Put its "
                f"label first, and yours second. It has: {listing(theirs, 30)}."
            )
        self._map = self._matched(theirs, labels, label_map)
        if not self._map:
            raise InputError(
                f"No label of {name} ({listing(theirs, 30)}) is one of yours ({listing(labels)}). "
                f"Say which belong together, as in --label-map {theirs[0]}={min(labels)}."
            )
        self.labels = task.all_labels(sorted({n for names in self._map.values() for n in names}))
        self.said = f"{name} suggests {listing(self.labels)}."
        if unused := [label for label in seen if label not in self._map]:
            self.said += f" Its labels {listing(unused)} are not used: see --label-map."

    def __call__(self, docs: Sequence[Doc], tokens: TokenTable) -> Iterator[Guess]:
        for number, found in enumerate(self._findings(docs)):
            grid, offset = tokens.grid(number), int(tokens.offsets[number])
            for start, end, label in found:
                if label in self._map and (rows := grid.touched(start, end)):
                    rows = range(offset + rows.start, offset + rows.stop)
                    yield Guess(rows, self._map[label], _CHANCE)

    def _matched(
        self, theirs: Sequence[str], labels: Collection[str], label_map: Mapping[str, str]
    ) -> dict[str, tuple[str, ...]]:
        if not labels and not label_map:  # a tagger's tag_ and pos_ are two sets: take the first
            tags = () if self._reads_spans else self._named()
            return {label: (label,) for label in tags or theirs}
        ours = {*labels, *(name for names in label_map.values() for name in label_set(names))}
        by_name = {label.lower(): label for label in ours} | {label: label for label in ours}
        names = {label: by_name.get(label) or by_name.get(label.lower()) for label in theirs}
        return {label: label_set(name) for label, name in (names | dict(label_map)).items() if name}

    def _named(self) -> list[str]:
        """The labels that its components declare."""
        nlp, sets = self._nlp, {"doc.ents", "doc.spans"} if self._reads_spans else {"token.tag"}
        setters = (pipe for name, pipe in nlp.pipeline if sets & {*nlp.get_pipe_meta(name).assigns})
        labels = (label for pipe in setters for label in getattr(pipe, "labels", ()))
        return [label.replace("|", BAR) for label in labels if label != "_SP"]

    def _findings(self, docs: Sequence[Doc]) -> list[list[Finding]]:
        """The pipeline reads a text once, on the corpus's tokens and without its annotation."""
        texts = [doc.text for doc in docs]
        new = {text: doc for text, doc in zip(texts, docs) if text not in self._found}
        bare = (with_given_tokens(doc, [], self._nlp.vocab) for doc in new.values())
        self._found.update(zip(new, map(self._read, self._nlp.pipe(bare))))
        return [self._found[text] for text in texts]

    def _read(self, doc: Doc) -> list[Finding]:
        if self._reads_spans:
            spans = [*doc.ents, *(span for group in doc.spans.values() for span in group)]
            found = [(span.start_char, span.end_char, span.label_) for span in spans]
        else:
            words = (token for token in doc if not token.is_space)
            found = [(t.idx, t.idx + len(t), tag) for t in words for tag in (t.tag_, t.pos_)]
        return [(start, end, label.replace("|", BAR)) for start, end, label in found if label]
