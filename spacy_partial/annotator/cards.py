"""Cards: all that the page needs to show a question or a passage to one person."""

from ..annotation.questions import Question
from .display import instruction, marks_json, question_json, shown_json, tokens_json
from .drafts import Drafts
from .history import answer_json
from .recording import Recorder
from .requests import Json, read_question
from .reviewing import Review
from .store import Entry


class Cards:
    def __init__(self, recorder: Recorder, drafts: Drafts, review: Review) -> None:
        self.recorder, self.drafts, self.review = recorder, drafts, review
        self.store, self.team = recorder.store, recorder.team
        self.held_out = self.store.held_out()

    def of_passage(self, number: int, me: str | None) -> Json:
        return {
            **self._card(number, None, me),
            "instruction": instruction(self.store.tasks),
            "dev": number in self.held_out,
        }

    def of_question(self, question: Question, me: str | None, changed: Entry | None = None) -> Json:
        card = self._card(question.doc, question, me, changed)
        if question.chosen and (doubt := self.review.about(question)):
            card["rivals"] = doubt.rivals_json(self.store.passage(question.doc))
        return card | question_json(question, self.store.label_sets[question.task])

    def of_answer(self, entry: Entry, me: str | None) -> Json:
        """As it was given. If it stands, an answer to this card takes its place."""
        summary, whole = (
            answer_json(self.recorder, entry),
            self.recorder.whole_answer(entry.passage),
        )
        if whole and whole.id > entry.id:  # only that can be changed now
            return {**self.of_answer(whole, me), "answer": summary}
        changed, given = None if entry.undone else entry, list(self.store.given(entry).values())
        if entry.question:
            question = read_question(entry.question, self.store.label_sets)
            card = self.of_question(question, me, changed)
        else:
            card = self.of_passage(entry.passage, me)
        # A whole passage or sentence starts from all that stands in it, with later corrections.
        is_whole = card.get("is_whole", True)
        is_vague = any(mark.options or len(mark.labels) > 1 for _, mark in given)
        return {
            **card,
            "answer": summary,
            "changes": changed and changed.key,
            "given": [] if is_whole and changed else marks_json(given),
            "gave_either": is_vague and (entry.question or {}).get("verdict", "yes") == "yes",
        }

    def known(
        self, number: int, question: Question | None, me: str | None, changed: Entry | None = None
    ) -> Json:
        """The passage's marks that this person is shown, and their numbers."""
        marks = self.store.marks(number)
        if question and self.team.is_blind(question, me, changed):
            marks = self.team.visible(marks, question, me)
        seen = list(marks)
        if question and changed and not question.traits.is_whole:  # the selection shows its own
            own = self.store.given(changed)
            marks = {n: said for n, said in marks.items() if n not in own}
        return {
            "marks": marks_json(marks.values()),
            "shown": shown_json(self.store.passage(number), marks.values()),
            "seen": seen,
        }

    def _card(
        self, number: int, question: Question | None, me: str | None, changed: Entry | None = None
    ) -> Json:
        draft = self.drafts.find(me, number, question)
        return {
            "number": number,
            "tokens": tokens_json(self.store.passage(number), question),
            "draft": draft and marks_json(draft),
            **self.known(number, question, me, changed),
        }
