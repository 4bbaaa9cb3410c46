"""What an answer does to the store: the marks that it adds, and those that it replaces."""

from collections.abc import Iterable, Sequence

from ..annotation import Mark
from ..annotation.marks import IN_REVIEW
from ..annotation.questions import Answer, Question, marks_of
from ..errors import InputError
from ..tasks import get_task
from .consistency import Checker, by_maker, statement, unsupported
from .passages import Passage, TaskMark
from .requests import (
    ME,
    Json,
    checked,
    place_of,
    read_edges,
    read_entry,
    read_list,
    read_marks,
    read_string,
)
from .store import Entry, Marks, Store
from .team import Team
from .wording import in_words


class Conflict(Exception):
    """An answer that was not stored. It may be sent again to replace the `earlier` marks."""

    def __init__(self, message: str, earlier: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.earlier = list(earlier)


class Recorder:
    """Each public method runs in a transaction, which a `Conflict` takes back."""

    def __init__(self, store: Store, checker: Checker, team: Team) -> None:
        self.store, self.checker, self.team = store, checker, team

    def answer(self, request: Json, question: Question) -> None:
        store, me, verdict = self.store, request.get(ME), read_string(request, "verdict")
        passage, (first, last) = store.passage(question.doc), question.context
        shown = sum(first <= start < last for start, _ in passage.words)
        record = {**question._asdict(), "verdict": verdict}
        entry = read_entry(request, question.doc, "question", record, shown)
        earlier = store.marks(question.doc)
        changed, inherited = self._change(request, entry)
        is_blind = self.team.is_blind(question, me, changed)
        entry = entry._replace(
            shared=place_of(question) if is_blind else None, changes=changed and changed.id
        )
        if verdict == "skip":
            return store.add_answer(entry._replace(kind="skip"), (), inherited)
        is_review = question.chosen == IN_REVIEW
        if not is_review and self.whole_answer(question.doc):
            raise Conflict(
                "This passage has been annotated completely, which settles the question."
            )
        own = store.given(changed) if changed else {}
        earlier = self.team.visible(earlier, question, me) if is_blind else earlier
        others = {number: said for number, said in earlier.items() if number not in own}
        if question.traits.is_whole and "marks" in request:
            marks, gone = self._sentence(request, question, passage, others)
            record["n_spans"] = len(marks) - 1
            seen = read_list(request, "seen", int)
            asked = _unseen(gone, seen, marks)
        else:
            marks, gone, asked = self._marks(request, question, passage), {}, []
        rest = {number: said for number, said in others.items() if number not in gone}
        clashing = self.checker.clashing(passage, marks, rest)
        asked += [] if is_review else clashing
        asked += unsupported(earlier, [*gone, *clashing, *own.keys() & earlier.keys()], marks)
        if asked and not request.get("replace"):
            told = in_words(passage, [earlier[number] for number in asked])
            raise Conflict("This contradicts what was said earlier.", told)
        store.add_answer(entry, _signed(marks, me), [*inherited, *gone, *clashing, *asked])

    def complete(self, request: Json, number: int) -> None:
        """All that a passage holds, in place of what was known. With no `marks`, it is skipped."""
        store, passage = self.store, self.store.passage(number)
        entry = read_entry(request, number, "passage", None, len(passage.words))
        earlier, (changed, inherited) = store.marks(number), self._change(request, entry)
        entry = entry._replace(changes=changed and changed.id)
        if request.get("marks") is None:
            return store.add_answer(entry._replace(kind="skip passage"), (), inherited)
        marks = read_marks(request["marks"], passage, store.label_sets)
        marks = self.checker.completed(passage, marks)
        if not marks or not self.checker.agrees(passage, marks):
            raise Conflict(self.checker.complaint(passage, marks))
        unseen = _unseen(earlier, read_list(request, "seen", int), marks)
        if unseen and not request.get("replace"):
            told = in_words(passage, [earlier[number] for number in unseen])
            raise Conflict("Another tab has marked this passage.", told)
        # Those that do not stand now must not come back under it either.
        everything = store.column("SELECT id FROM marks WHERE passage = ?", number)
        store.add_answer(entry, _signed(marks, entry.maker), everything)

    def undo(self, entry: Entry) -> None:
        """As if it had not been given: an answer that it changed stands again."""
        if not entry.undone and entry.changes:
            self.store.set_undone(entry.changes, False)
        self.store.set_undone(entry.id, True)
        self._require_agreement(entry, "undone: what it replaced contradicts a later answer")

    def redo(self, entry: Entry) -> Entry | None:
        """Make it stand. Returns its other version, which stood until now."""
        other = next((e for e in self.versions(entry) if not e.undone and e.id != entry.id), None)
        if other:
            self.store.set_undone(other.id, True)
        self.store.set_undone(entry.id, False)
        self._require_agreement(entry, "restored: it contradicts a later answer")
        return other

    def withdraw(self, entry: Entry) -> None:
        """What it had replaced stands again, as far as later answers allow."""
        store, before = self.store, self.store.marks(entry.passage)
        store.set_undone(entry.id, True)
        after = store.marks(entry.passage)
        if back := {number: said for number, said in after.items() if number not in before}:
            passage = store.passage(entry.passage)
            for later in store.answers(entry.passage):
                if kept := [s for n, s in store.given(later).items() if n in before]:
                    store.replace(self.checker.clashing(passage, kept, back), later.id)

    def versions(self, entry: Entry) -> list[Entry]:
        """The answers that were given in place of one another, with this one among them."""
        answers, roots = self.store.answers_where("passage = ?", entry.passage), dict[int, int]()
        for each in answers:
            roots[each.id] = roots[each.changes] if each.changes else each.id
        return [each for each in answers if roots[each.id] == roots[entry.id]]

    def whole_answer(self, passage: int) -> Entry | None:
        return next((e for e in reversed(self.store.answers(passage)) if e.kind == "passage"), None)

    def _change(self, request: Json, entry: Entry) -> tuple[Entry | None, list[int]]:
        """Undo the answer that this one takes the place of. Returns it, and what it replaced."""
        if not (key := read_string(request, "changes", "")):
            return None, []
        changed = self.store.answer(key)
        if not changed or changed.passage != entry.passage:
            raise InputError("The answer to change is not about this passage. Reload the page.")
        if changed.undone:
            raise Conflict("That answer has been changed or withdrawn meanwhile. Open it again.")
        self.store.set_undone(changed.id, True)
        return changed, self.store.replaced_by(changed)

    def _marks(self, request: Json, question: Question, passage: Passage) -> list[TaskMark]:
        verdict, label_sets = read_string(request, "verdict"), self.store.label_sets
        labels, spans = read_list(request, "labels", str), read_list(request, "spans", list)
        # No leaves open every label of the folder, and not only those that the model knew.
        question = question._replace(labels=question.traits.choices(label_sets[question.task]))
        if verdict == "no" and request.get("edges_only"):
            question = question._replace(proposal=None)
        elif verdict == "no" and question.proposal and question.traits.awaits_label:
            # The page asked about the label, so no denies that, and not the span.
            question = question._replace(kind=get_task(question.task).stages[-1].question.name)
        marks = marks_of(question, Answer(verdict, tuple(labels), tuple(map(read_edges, spans))))
        return checked([TaskMark(question.task, mark) for mark in marks], passage, label_sets)

    def _sentence(
        self, request: Json, question: Question, passage: Passage, earlier: Marks
    ) -> tuple[list[TaskMark], Marks]:
        """The marks of a whole sentence, and the earlier ones that they take the place of."""

        def is_inside(mark: Mark) -> bool:
            return question.start <= mark.start and mark.end <= question.end

        label_sets = {question.task: self.store.label_sets[question.task]}
        found = [mark for _, mark in read_marks(request["marks"], passage, label_sets)]
        if not all(map(is_inside, found)):
            raise InputError("A mark lies outside the sentence. Annotate the whole passage (C).")
        marks = [
            TaskMark(question.task, mark.as_answer(question.chosen))
            for mark in (*found, question.traits.nothing(question))
        ]
        gone = {
            number: TaskMark(task, mark)
            for number, (task, mark) in earlier.items()
            if task == question.task and mark.source == "person" and is_inside(mark)
        }
        return checked(marks, passage, label_sets), gone

    def _require_agreement(self, entry: Entry, otherwise: str) -> None:
        passage = self.store.passage(entry.passage)
        for marks in by_maker(self.store.marks(entry.passage)):
            if not self.checker.agrees(passage, list(marks.values())):
                raise Conflict(f"It cannot be {otherwise}.")


def _unseen(earlier: Marks, seen: Sequence[int], marks: Sequence[TaskMark]) -> list[int]:
    """The marks that came while the page was open, and that these would drop."""
    kept = set(map(statement, marks))
    return [n for n, said in earlier.items() if n not in seen and statement(said) not in kept]


def _signed(marks: Iterable[TaskMark], maker: str | None) -> list[TaskMark]:
    return [TaskMark(task, mark._replace(by=maker)) for task, mark in marks]
