"""The doubtful marks and the disputes that `ask --review` would find in the folder."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from spacy.vocab import Vocab

from ..annotation import Mark
from ..annotation.makers import maker_of
from ..annotation.marks import IN_REVIEW
from ..annotation.questions import Question
from ..formats.native.json_marks import mark_from_json, mark_to_json
from ..workflows.combining.combine import text_model
from ..workflows.combining.review import review_questions
from .passages import Passage, TaskMark, of_task
from .requests import Json, place_of, read_question
from .store import Store
from .wording import in_words

_AT_A_TIME = 200  # for each task
_SURE = 0.9  # a model that is this sure of an undisputed mark, or of a gap, has no doubt to settle


class Doubt(NamedTuple):
    """A question, and the marks that it is about."""

    question: Question
    rivals: list[TaskMark]

    def rivals_json(self, passage: Passage) -> list[Json]:
        said = defaultdict(list)
        for rival in self.rivals:
            said[rival.mark.by or _NAMELESS[rival.mark.source]].append(rival)
        return [{"by": by, "said": "; ".join(in_words(passage, ms))} for by, ms in said.items()]


_NAMELESS = {"person": "Marked", "list": "A list", "model": "A model"}


def find_doubts(store: Store, marks: Mapping[int, Sequence[TaskMark]]) -> list[Json]:
    """In these passages, as JSON. It fits models, so it is the trainer's work."""
    vocab, records = Vocab(), []
    for task in store.tasks:
        given = {n: said for n, each in marks.items() if (said := of_task(each, task.name))}
        if not given:
            continue
        numbers, labels = list(given), store.label_sets[task.name]
        docs = [store.passage(n).fitted(marks[n]).as_doc(vocab, marks[n]) for n in numbers]
        judge = text_model(task, store.setting("lang"), None)
        found = review_questions(task, docs, list(given.values()), judge, _AT_A_TIME, labels)
        records += [
            {
                **question._replace(doc=numbers[question.doc])._asdict(),
                "rivals": [mark_to_json(rival) for rival in rivals],
            }
            for question, rivals in found
            if _is_doubtful(question, rivals, given[numbers[question.doc]])
        ]
    return records


def _is_doubtful(question: Question, rivals: Sequence[Mark], marks: Sequence[Mark]) -> bool:
    here = (m for m in marks if m.start < question.end and question.start < m.end)
    regions = [mark for mark in here if mark.traits.exhaustive]
    statements = defaultdict(set)
    for mark in (*rivals, *regions):
        statements[maker_of(mark)].update([] if mark in regions else [(*mark[:4], mark.link)])
    if len(set(map(frozenset, statements.values()))) > 1:
        return True
    chance = question.probability or 0.0
    if any(rival.traits.claims for rival in rivals):
        return chance < _SURE
    return chance > 1 - _SURE and bool(rivals or regions)  # or else nobody has looked there


class Review:
    """What the trainer found last, less what has been settled since."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.doubts: list[Doubt] = []

    def fill(self, records: Sequence[Json]) -> None:
        label_sets = self.store.label_sets
        self.doubts = [
            Doubt(
                read_question(record, label_sets),
                [
                    TaskMark(record["task"], mark_from_json(rival, "", record["task"]))
                    for rival in record["rivals"]
                ],
            )
            for record in records
        ]

    def about(self, question: Question) -> Doubt | None:
        return next((d for d in self.doubts if place_of(d.question) == place_of(question)), None)

    def open(self) -> Iterator[Doubt]:
        for doubt in self.doubts:
            number, label_sets = doubt.question.doc, self.store.label_sets
            records = (entry.question for entry in self.store.answers(number) if entry.question)
            asked = (read_question(q, label_sets) for q in records if q.get("chosen") == IN_REVIEW)
            is_settled = place_of(doubt.question) in map(place_of, asked)
            if not is_settled and set(doubt.rivals) <= set(self.store.marks(number).values()):
                yield doubt
