"""A toy corpus with names inside names, and relations between them."""

import random

from spacy_partial import Annotation

PEOPLE = ["Ada", "Bruno", "Chen Li", "Dara", "Emil Roth", "Farah"]
PLACES = ["Oslo", "Lima", "New Delhi", "Cairo"]
FIRMS = ["Bank of {}", "{} Steel", "Zenith"]
TEXT = "Ada joined Bank of Lima and Bruno married Dara in Oslo ."
SPANS = [
    *[("Ada", "PER"), ("Bank of Lima", "ORG"), ("Lima", "LOC")],
    *[("Bruno", "PER"), ("Dara", "PER"), ("Oslo", "LOC")],
]
RELATIONS = [("Ada", "works_for", "Bank of Lima"), ("Bruno", "married", "Dara")]


def report(nlp, tasks, rng, share=None):
    """Two clauses. With `share`, that much of the last task's findings is all that is marked."""
    words, spans, links = [], [], []

    def name(text, label):
        start = len(words)
        words.extend(text.split())
        spans.append((start, len(words), label, False))
        return start, len(words)

    def firm():
        place, pattern = rng.choice(PLACES), rng.choice(FIRMS)
        start, end = name(pattern.format(place), "ORG")
        if "{}" in pattern:
            first = start + pattern.split().index("{}")
            spans.append((first, first + len(place.split()), "LOC", True))
        return start, end

    for ending in ("and", "."):
        one, other = rng.sample(PEOPLE, 2)
        verb = rng.choice(["joined", "hired", "married", "met", "sued"])
        first = firm() if verb == "hired" else name(one, "PER")
        words.append(verb)
        second = firm() if verb in ("joined", "sued") else name(other, "PER")
        if verb in ("joined", "hired"):
            links.append((*((first, second) if verb == "joined" else (second, first)), "works_for"))
        elif verb == "married":
            links += [(first, second, verb), (second, first, verb)]
        if rng.random() < 0.5:
            words.append("in")
            name(rng.choice(PLACES), "LOC")
        words.append(ending)
    doc = nlp.make_doc(" ".join(words))
    for task in tasks:
        said, kept = Annotation(doc, task), share if task == tasks[-1] else None
        for source, target, label in links if task == "relation" else ():
            if kept is None or rng.random() < kept:
                said.relation(doc[slice(*source)], doc[slice(*target)], label)
        for start, end, label, is_inner in spans if task != "relation" else ():
            if (task == "span" or not is_inner) and (kept is None or rng.random() < kept):
                said.span(doc[start:end], label)
        if kept is None:
            said.complete()
    return doc


def reports(nlp, tasks, count=60, seed=0, share=None):
    rng = random.Random(seed)
    return [report(nlp, tasks, rng, share) for _ in range(count)]


def spans(doc):
    return [(span.text, span.label_) for span in doc.spans["sc"]]


def relations(doc):
    return [(each.source.text, each.label, each.target.text) for each in doc._.relations]
