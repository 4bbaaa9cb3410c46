"""Several people in one folder: their links, the questions that they share, and their agreement."""

import hashlib
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, groupby

from ..annotation.marks import IN_REVIEW, check_maker
from ..annotation.questions import Question
from ..errors import InputError, listing, quote
from .consistency import statement
from .requests import Json, place_of, read_question
from .store import Entry, Marks, Store, from_json

_SHARED = "shared NOT NULL AND NOT undone"


class Team:
    """A folder that has ever had people takes no answer without a link, even if all are revoked."""

    def __init__(self, store: Store) -> None:
        self.store = store

    @property
    def names(self) -> list[str]:
        return self.store.column("SELECT name FROM people ORDER BY rowid")

    @property
    def links(self) -> dict[str, str]:
        query = "SELECT name, link FROM people WHERE link NOT NULL ORDER BY rowid"
        return dict(self.store.db.execute(query))

    def owner(self, link: str) -> str | None:
        return self.store.one("SELECT name FROM people WHERE link = ?", link)

    def admit(self, names: Sequence[str]) -> None:
        """Each keeps the link that they have. A revoked one is never given again."""
        for name in names:
            check_maker("person", name)
            if alike := [n for n in self.names if n != name and n.casefold() == name.casefold()]:
                raise InputError(
                    f"{quote(name)} and {quote(alike[0])} differ only in case. Use one."
                )
            self.store.db.execute(
                "INSERT INTO people VALUES (?, ?) "
                "ON CONFLICT (name) DO UPDATE SET link = coalesce(link, excluded.link)",
                (name, secrets.token_hex(16)),
            )

    def revoke(self, names: Sequence[str]) -> None:
        for name in names:
            if name not in self.names:
                known = f"It has: {listing(self.names, 30)}." if self.names else "It has no team."
                raise InputError(f"This folder has no annotator {quote(name)}. {known}")
            self.store.db.execute("UPDATE people SET link = NULL WHERE name = ?", (name,))

    def is_blind(self, question: Question, me: str | None, changed: Entry | None = None) -> bool:
        """Whether it is one of the questions that two people answer, each on their own."""
        if changed:
            return bool(changed.shared) and changed.maker == me
        if not me or question.chosen == IN_REVIEW:
            return False
        place = place_of(question)
        draw = int.from_bytes(hashlib.blake2b(place.encode(), digest_size=4).digest()) / 2**32
        return draw < self.store.setting("overlap", 0) or bool(
            self.store.one(f"SELECT 1 FROM answers WHERE {_SHARED} AND shared = ?", place)
        )

    def visible(self, marks: Marks, question: Question, me: str | None) -> Marks:
        """What is shown beside a shared question: nothing that the others said of its task."""
        return {
            number: said
            for number, said in marks.items()
            if said.task != question.task or said.mark.by in (None, me)
        }

    def second_opinions(self, me: str | None) -> Iterator[Question]:
        """The shared questions that only one other person has answered."""
        places = self.store.column(
            f"SELECT shared FROM answers WHERE {_SHARED} GROUP BY shared "
            "HAVING sum(kind = 'question') = 1 AND NOT sum(maker = ?)",
            me,
        )
        query = (
            f"SELECT question FROM answers given WHERE {_SHARED} AND shared = ? AND NOT EXISTS ("
            "SELECT 1 FROM answers WHERE passage = given.passage AND kind = 'passage' "
            "AND NOT undone)"
        )
        for record in filter(None, (self.store.one(query, place) for place in places)):
            yield read_question(from_json(record), self.store.label_sets)

    def report(self) -> Json:
        """Each person's work. For each pair: the shared questions, those with the same answer, the
        marks that either made there, and those of them that the other made too.
        """
        work = self.store.db.execute(
            "SELECT maker, sum(kind IN ('question', 'passage')), sum(seconds) FROM answers "
            "WHERE NOT undone GROUP BY maker"
        )
        done = {name: {"answers": n, "seconds": seconds} for name, n, seconds in work}
        pairs: dict[tuple, Counter[str]] = defaultdict(Counter)
        answers = self.store.answers_where(f"{_SHARED} AND kind = 'question'")
        answers.sort(key=lambda entry: (entry.shared, entry.maker))
        for _, alike in groupby(answers, lambda entry: entry.shared):
            for both in combinations({entry.maker: entry for entry in alike}.values(), 2):
                ours, theirs = (set(map(statement, self.store.given(e).values())) for e in both)
                found = [s for s in (*ours, *theirs) if s.mark.traits.claims]
                pairs[both[0].maker, both[1].maker].update(
                    questions=1,
                    same=int(ours == theirs),
                    marks=len(found),
                    shared=sum(said in ours & theirs for said in found),
                )
        return {
            "people": [
                {"name": name, "answers": 0, "seconds": 0, **done.get(name, {})}
                for name in self.names
            ],
            "pairs": [{"names": names, **counts} for names, counts in sorted(pairs.items())],
        }
