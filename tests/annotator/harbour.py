"""Made-up harbour news whose entities are known, and a person who knows them."""

import random
import re

import spacy

FIRST = ["Ines", "Tomas", "Maren", "Odile", "Pavel", "Runa", "Joris", "Edda", "Milo", "Saskia"]
LAST = ["Harlow", "Vance", "Okoro", "Lindqvist", "Brandt", "Marsh", "Quill", "Ferreira"]
NAMES = {
    "PERSON": [f"{first} {last}" for first in FIRST for last in LAST],
    "PORT": ["Norvik", "Port Selden", "Eastmere", "Kelby Sound", "Tarnholm", "Marsh End"],
    "SHIP": ["Petrel", "Northern Star", "Halcyon", "Grey Heron", "Marigold", "Albatross"],
}
SENTENCES = [
    "The SHIP left PORT before dawn with a cargo of salt and timber.",
    "PERSON, who has run the ferry office in PORT since spring, blamed the fog.",
    "After two days of gales, PERSON brought the SHIP safely into PORT.",
    "Divers found no damage to the hull of the SHIP, according to PERSON.",
    "The council in PORT voted on Monday to dredge the inner basin.",
    "Passengers waited for hours while PERSON repaired the winch.",
    "A pilot from PORT boarded the SHIP and guided her past the reef.",
    "Nobody expects the new crane to be ready before the herring season.",
]
LABELS = ",".join(NAMES)

_ENTITY = re.compile("|".join(f"(?P<{label}>{'|'.join(names)})" for label, names in NAMES.items()))


def news(count, seed=0):
    """Distinct sentences."""
    rng, found = random.Random(seed), {}
    while len(found) < count:
        found[re.sub("|".join(NAMES), lambda m: rng.choice(NAMES[m[0]]), rng.choice(SENTENCES))] = 1
    return list(found)


def entities(text):
    return [(match.start(), match.end(), match.lastgroup) for match in _ENTITY.finditer(text)]


def ruler(folder, factory="entity_ruler"):
    """The path of a pipeline that is not ours. It knows ships and ports, under its labels."""
    nlp = spacy.blank("en")
    names = {"VESSEL": NAMES["SHIP"], "port": NAMES["PORT"], "DAY": ["Monday"]}
    patterns = [{"label": label, "pattern": name} for label in names for name in names[label]]
    nlp.add_pipe(factory).add_patterns(patterns)
    nlp.to_disk(folder / factory)
    return str(folder / factory)


def text_of(card):
    return "".join(token["text"] + token["gap"] for token in card["tokens"])


def true_answer(card):
    start, end = card["question"]["start"], card["question"]["end"]
    if card["is_whole"]:
        found = [mark for mark in true_marks(card) if start <= mark["start"] < end]
        return {"verdict": "yes", "marks": found, "seen": card["seen"]}
    for first, last, label in entities(text_of(card)):
        if first < end and start < last:
            return {"verdict": "yes", "labels": [label], "spans": [[first, last]]}
    return {"verdict": "none"}


def true_marks(card):
    return [{"start": s, "end": e, "label": label} for s, e, label in entities(text_of(card))]
