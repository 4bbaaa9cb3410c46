"""A corpus so regular that a few updates learn it, and the shortest way to train on one."""

import random
from pathlib import Path

import spacy
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

from spacy_partial import Annotation

THINGS = ["the cat", "a dog", "the old sailor", "Mary", "a small bird", "the baker"]
VERBS = ["chased", "watched", "greeted", "followed"]
TEXT = "Mary greeted the baker today before a dog chased the cat ."
CHUNKS = [
    ("Mary", "NP"),
    ("greeted", "VP"),
    ("the baker", "NP"),
    ("today", "ADVP"),
    ("a dog", "NP"),
    ("chased", "VP"),
    ("the cat", "NP"),
]
FRAMES = [
    ("greeted", [("Mary", "ARG0"), ("the baker", "ARG1"), ("today", "ARGM-TMP")]),
    ("chased", [("a dog", "ARG0"), ("the cat", "ARG1")]),
]
RELATIONS = [("greeted", "BEFORE", "chased")]
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TINY_ENCODER = Path(__file__).parents[1] / "compatibility/frozen-v1/partial_srl/encoder"
LINKS = {"before": "BEFORE", "after": "AFTER"}


def story(nlp, tasks, rng, known=1.0, links=LINKS):
    """Two clauses and a link. Each label is given with the chance `known`."""

    def clause():
        roles = [(rng.choice(THINGS), "NP", "ARG0"), (rng.choice(VERBS), "VP", None)]
        roles.append((rng.choice(THINGS), "NP", "ARG1"))
        return roles + [("today", "ADVP", "ARGM-TMP")] * (rng.random() < 0.4)

    def maybe(label):
        return label if rng.random() < known else None

    first, link, second = clause(), rng.choice(sorted(links)), clause()
    doc = nlp.make_doc(" ".join([*(p[0] for p in first), link, *(p[0] for p in second), "."]))
    said = {task: Annotation(doc, task) for task in ("chunk", "srl", "temporal")}
    start, verbs = 0, []
    for phrases in (first, second):
        verb = doc[start + len(phrases[0][0].split())]
        verbs.append(verb)
        said["srl"].predicate(verb).complete(of=verb)
        said["temporal"].event(verb)
        for words, chunk, role in phrases:
            span = doc[start : start + len(words.split())]
            start = span.end
            if maybe(chunk):
                said["chunk"].span(span, chunk)
            if role:
                said["srl"].role(verb, span, maybe(role))
        if maybe("O"):
            said["chunk"].outside(doc[start])
        start += 1
    said["srl"].complete()
    said["temporal"].relation(*verbs, maybe(links[link])).complete()
    if known == 1:
        said["chunk"].complete()
    for task in said.keys() - set(tasks):
        said[task].clear()
    return doc


def stories(nlp, tasks, count=60, seed=0, **settings):
    rng = random.Random(seed)
    return [story(nlp, tasks, rng, **settings) for _ in range(count)]


def as_examples(nlp, docs):
    return [Example(nlp.make_doc(doc.text), doc) for doc in docs]


def train(nlp, examples, epochs=5):
    fix_random_seed(0)
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(epochs):
        for batch in minibatch(examples, 4):
            nlp.update(batch, sgd=optimizer)
    return nlp


def trained(factory, make_docs, lang="en", epochs=5, **config):
    nlp = spacy.blank(lang)
    nlp.add_pipe(factory, config=config)
    return train(nlp, as_examples(nlp, make_docs(nlp)), epochs)


def chunks(doc):
    return [(span.text, span.label_) for span in doc.spans["chunks"]]


def frames(doc):
    return [
        (frame.predicate.text, [(span.text, span.label_) for span in frame.arguments])
        for frame in doc._.frames
    ]


def relations(doc):
    return [(r.source.text, r.label, r.target.text) for r in doc._.temporal_relations]


def outputs(doc):
    """Everything that the components wrote, probabilities included."""
    found = {}
    if "chunks" in doc.spans:
        found["chunks"] = chunks(doc), list(doc.spans["chunks"].attrs["scores"])
    if doc.has_extension("frames"):
        scores = [(frame.probability, frame.probabilities) for frame in doc._.frames]
        found["frames"] = frames(doc), scores
        found["relations"] = relations(doc), [r.probability for r in doc._.temporal_relations]
        found["timeline"] = [event.start for event in doc._.timeline], doc._.temporal_is_best
    return found
