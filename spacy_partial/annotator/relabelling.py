"""Renaming, merging and removing a label, in all that the folder holds."""

import re
from collections import Counter
from dataclasses import dataclass

from ..annotation import Mark, label_set
from ..annotation.kinds import TAG
from ..annotation.marks import either
from ..errors import InputError, quote
from ..formats.native.json_marks import mark_from_json, mark_to_json
from ..tasks import Task, get_task
from .drafts import Drafts
from .passages import TaskMark
from .requests import Json
from .store import Store, from_json, to_json

_PREFIX = re.compile(r"[BILU]-")


def label_counts(store: Store) -> list[Json]:
    """How many standing marks name each label."""
    counts, label_sets = Counter[tuple[str, str]](), store.label_sets
    for task, labels, n in store.db.execute(
        "SELECT task, (SELECT group_concat(atom, '|') FROM json_tree(mark) WHERE key = 'label'), "
        "count(*) FROM standing_marks GROUP BY 1, 2"
    ):
        names = {x if x in label_sets[task] else _PREFIX.sub("", x, 1) for x in label_set(labels)}
        counts.update({(task, name): n for name in names})
    return [
        {"task": task, "label": label, "marks": counts[task, label]}
        for task, labels in label_sets.items()
        for label in labels
    ]


@dataclass(frozen=True)
class Change:
    """`old` becomes `new`, which it `merges` into if that is a label already. None removes it."""

    task: Task
    old: str
    new: str | None
    merges: bool

    @classmethod
    def of(cls, store: Store, name: str, old: str, new: str | None) -> "Change":
        task, labels = get_task(name), store.label_sets[name]
        if not task.open_labels:
            raise InputError("The labels of this task are fixed.")
        if old not in labels:
            raise InputError(f"{quote(old)} is no label of this folder. Reload the page.")
        if new == old or (not new and len(labels) == 1):
            raise InputError(f"{quote(old)} would stay, or leave no label. Give another name.")
        task.all_labels([new] if new else [])
        return cls(task, old, new, new in labels)

    def __call__(self, said: TaskMark) -> TaskMark | None:
        """The mark as it is afterwards, which never says more than is known."""
        mark = self._mark(said.mark) if said.task == self.task.name else said.mark
        return mark and TaskMark(said.task, mark)

    def count(self, store: Store) -> Json:
        rows = store.db.execute(
            "SELECT id, answer, passage FROM standing_marks WHERE instr(mark, ?) OR instr(mark, ?)",
            self._spellings,
        ).fetchall()
        changed = self._changed(store)
        touched = [row for row in rows if row[0] in changed]
        return {
            "marks": len(touched),
            "answers": len({answer for _, answer, _ in touched if answer}),
            "passages": len({passage for *_, passage in touched}),
            "lost": sum(not changed[number] for number, *_ in touched),
        }

    def apply(self, store: Store) -> None:
        """Withdrawn and replaced marks change too, since they may come back."""
        for number, said in self._changed(store).items():
            store.rewrite(number, said)
        Drafts(store).rewrite(self)
        label_sets, name = store.label_sets, self.task.name
        kept = [label for label in label_sets[name] if label != self.old or not self.merges]
        store.set("label_sets", {**label_sets, name: self._renamed(kept)})
        if name == next(iter(label_sets)):
            terms = [(t, self._renamed(ls), p, ls) for t, ls, p in store.setting("terms", [])]
            store.set("terms", [term[:3] for term in terms if term[1] or not term[3]])
        queue = store.setting("queue", [])
        for record in (r for r in queue if r["task"] == name and r["proposal"] == self.old):
            record["proposal"] = self.new
        store.set("queue", queue)
        self._rewrite_rounds(store)

    @property
    def _spellings(self) -> tuple[str, str]:
        """As stored. A merge weakens what denies the new label, too."""
        return to_json(self.old)[1:-1], to_json(self.new if self.merges else self.old)[1:-1]

    def _changed(self, store: Store) -> dict[int, TaskMark | None]:
        marks = store.marks_in("marks WHERE instr(mark, ?) OR instr(mark, ?)", *self._spellings)
        return {n: after for n, said in marks.items() if (after := self(said)) != said}

    def _renamed(self, labels: tuple[str, ...] | list[str]) -> list[str]:
        renamed = (self.new if label == self.old else label for label in labels)
        return list(dict.fromkeys(filter(None, renamed)))

    def _mark(self, mark: Mark) -> Mark | None:
        if mark.options:
            options = list(dict.fromkeys(map(self._mark, mark.options)))
            if None in options:
                return None
            if len(options) == 1:
                return mark._replace(**dict(zip(Mark._fields[:4], options[0] or ())), options=())
            return mark._replace(options=either(filter(None, options)).options)
        if not mark.labels or (not mark.link and self.task.stages[-1].mark.needs_link):
            return mark  # a predicate's label is no role
        if mark.kind == TAG.name and self.task.finds_spans:
            return mark._replace(labels=label_set(map(self._tag, mark.labels)))
        labels = self._renamed(mark.labels)
        if not mark.traits.claims and self.merges and not {self.old, self.new} <= {*mark.labels}:
            # What is not A may be B, and so may be the label that both become.
            labels = [label for label in labels if label != self.new]
        # A span that is A or B may have been A, and so may be nothing now. A token has some tag.
        may_be_gone = mark.traits.claims and mark.kind != TAG.name
        if not labels or (may_be_gone and not self.new and self.old in mark.labels):
            return None
        return mark._replace(labels=label_set(labels))

    def _tag(self, tag: str) -> str:
        if tag[2:] != self.old:
            return tag
        return tag[:2] + self.new if self.new else "O"

    def _rewrite_rounds(self, store: Store) -> None:
        """So that earlier rounds can still be scored. They are of the last task."""
        tasks = list(store.label_sets)

        def changed(record: Json) -> Json | None:
            task = tasks[-1] if "link" in record else tasks[0]
            said = self(TaskMark(task, mark_from_json(record, "", task)))
            return said and {"kind": said.mark.kind, **mark_to_json(said.mark)}

        for number, stored in store.db.execute("SELECT id, predictions FROM rounds").fetchall():
            found = {n: [*filter(None, map(changed, ms))] for n, ms in from_json(stored).items()}
            query = "UPDATE rounds SET predictions = ? WHERE id = ?"
            store.db.execute(query, (to_json(found), number))
