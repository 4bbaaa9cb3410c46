"""Print a text and its entities, with their probabilities."""

import sys

import spacy

pipeline, *words = sys.argv[1:]
doc = spacy.load(pipeline)(" ".join(words))
print(doc.text)
for entity in doc.ents:
    print(f"{entity.label_:7} {entity._.entity_probability:.2f}  {entity.text}")
