import numpy as np
import pytest
import spacy
from pipeline import toy

from spacy_partial import Annotation, InputError
from spacy_partial.features.tokens import Tokens

WORDS = [f"w{number}" for number in np.random.default_rng(0).permutation(80)]
KINDS = {"ANIMAL": WORDS[:40], "TOOL": WORDS[40:]}


def pipeline(templates, vectors=True):
    """Only its vector tells a word's kind."""
    nlp, rng = spacy.blank("en"), np.random.default_rng(0)
    for words in KINDS.values() if vectors else ():
        centre = rng.normal(size=12)
        for word in words:
            nlp.vocab.set_vector(word, (centre + rng.normal(0, 0.3, 12)).astype(np.float32))
    nlp.add_pipe("partial_chunker", config={"model": {"templates": templates}})
    docs = []
    for number in range(30):
        for kind, words in KINDS.items():
            doc = nlp.make_doc(f"see {words[number]} there")
            docs.append(Annotation(doc, "chunk").span(doc[1:2], kind).complete().doc)
    return toy.train(nlp, toy.as_examples(nlp, docs))


def right(nlp):
    return sum(
        toy.chunks(nlp(f"see {word} there")) == [(word, kind)]
        for kind, words in KINDS.items()
        for word in words[30:]
    )


def test_vectors_label_words_never_seen_and_are_saved(tmp_path):
    nlp = pipeline(["words", "vectors"])
    nlp.to_disk(tmp_path)
    loaded, text = spacy.load(tmp_path), "see w70 and w3 there"
    assert right(pipeline(["words"])) < 17 < right(nlp)
    assert toy.outputs(loaded(text)) == toy.outputs(nlp(text))
    classes = Tokens([nlp.make_doc("w3 W3 other")]).attributes(["vector2"])[:, 0].tolist()
    assert classes[0] == classes[1] > classes[2] == 0


def test_a_pipeline_without_vectors_says_how_to_get_them():
    with pytest.raises(InputError, match=r"--paths\.vectors"):
        pipeline(["words", "vectors"], vectors=False)
