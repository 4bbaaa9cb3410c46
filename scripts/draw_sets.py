"""Draw a sweep's initial set and pool from a corpus. The documents left over are rest.spacy."""

import argparse
import random
from pathlib import Path

from spacy.tokens import Doc

from spacy_partial import Annotation
from spacy_partial.errors import InputError, exiting_plainly
from spacy_partial.files import read_text, unquoted_path
from spacy_partial.formats import blank_pipeline, read_corpus, write_corpora
from spacy_partial.formats.corpus import check_output


def draw(docs: list[Doc], room: dict[str, int], by_tokens: bool) -> dict[str, list[Doc]]:
    docs = list({doc.text: doc for doc in docs}.values())
    random.Random(0).shuffle(docs)
    sets: dict[str, list[Doc]] = {name: [] for name in [*room, "rest"]}
    for doc in docs:
        size = len(doc) if by_tokens else 1
        name = next((name for name in room if size <= room[name]), "rest")
        sets[name].append(doc)
        room = {key: left - size * (key == name) for key, left in room.items()}
    return sets


def by_name(docs: list[Doc], listed: Path) -> dict[str, list[Doc]]:
    names = {line.split()[0] for line in read_text(listed).splitlines() if line.strip()}
    sets: dict[str, list[Doc]] = {"initial": [], "pool": []}
    for doc in docs:
        name = doc.user_data.get("meta", {}).get("id")
        sets["initial" if name in names else "pool"].append(doc)
    if not sets["initial"]:
        raise InputError(f"{listed} names none of the documents. List their ids, one to a row.")
    return sets


def with_large_frames(docs: list[Doc], fewest: int) -> list[Doc]:
    """Copies that keep only the predicates with at least this many arguments."""
    kept = []
    for doc in docs:
        roles = [mark for mark in Annotation(doc, "srl").marks if mark.kind == "role"]
        links = [role.link for role in roles]
        if large := [role for role in roles if links.count(role.link) >= fewest]:
            kept.append(Annotation(doc.copy(), "srl").clear().add(large).doc)
    return kept


def write_sets(sets: dict[str, list[Doc]], folder: Path, source: Path) -> None:
    corpora = {folder / f"{name}.spacy": part for name, part in sets.items()}
    for path in corpora:
        check_output(path, source)
    write_corpora(corpora)
    for name, part in sets.items():
        print(f"{name}: {len(part):,} documents, {sum(map(len, part)):,} tokens")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output", type=Path)
    how = parser.add_mutually_exclusive_group(required=True)
    how.add_argument("--tokens", type=int, nargs=2, metavar=("INITIAL", "POOL"))
    how.add_argument("--documents", type=int, nargs=2, metavar=("INITIAL", "POOL"))
    how.add_argument(
        "--listed", type=unquoted_path, help="a file whose rows begin with the initial documents"
    )
    parser.add_argument(
        "--large", type=int, help="also write the rest's frames of this many arguments or more"
    )
    arguments = parser.parse_args()
    if arguments.listed and arguments.large:
        parser.error("--listed leaves no rest for --large. Give --tokens or --documents.")
    docs = read_corpus(arguments.corpus, blank_pipeline("xx"))
    if arguments.listed:
        sets = by_name(docs, arguments.listed)
    else:
        room = dict(zip(("initial", "pool"), arguments.tokens or arguments.documents))
        sets = draw(docs, room, by_tokens=bool(arguments.tokens))
        if empty := [name for name in room if not sets[name]]:
            raise InputError(
                f"No document of {arguments.corpus} fits the {empty[0]} set of size "
                f"{room[empty[0]]}. Give other sizes, or a larger corpus."
            )
    if arguments.large:
        sets["large-frames"] = with_large_frames(sets["rest"], arguments.large)
    write_sets(sets, arguments.output, arguments.corpus)


if __name__ == "__main__":
    with exiting_plainly():
        main()
