"""`ask` beside plain prediction, on a pool of a million tokens, in one run.

python benchmarks/asking.py outputs/chunks/model-best outputs/chunks/complete.spacy
"""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path

import spacy

from spacy_partial.cli.questions import ask
from spacy_partial.formats import read_corpus
from spacy_partial.workflows.asking.pool import choose_questions


def pool_texts(docs, n_tokens, joined):
    """Random documents of the corpus side by side, since `ask` reads a repeated text only once."""
    rng, texts = random.Random(0), {}
    sized = [(doc.text.strip(), len(doc)) for doc in docs]
    while n_tokens > 0:
        parts = rng.choices(sized, k=joined)
        texts[" ".join(text for text, _ in parts)] = None
        n_tokens -= sum(size for _, size in parts)
    return list(texts)


def seconds(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def compare(name, asking, predicting):
    ours, plain = seconds(asking), seconds(predicting)
    print(f"{name}: ask {ours:.1f} s, prediction {plain:.1f} s, ratio {ours / plain:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--tokens", type=int, default=1_000_000)
    parser.add_argument("--count", type=int, default=1_000)
    parser.add_argument("--joined", type=int, default=2, help="documents in one of the pool")
    arguments = parser.parse_args()
    nlp = spacy.load(arguments.pipeline)
    pipe = nlp.pipeline[-1][1]
    texts = pool_texts(read_corpus(arguments.corpus, nlp), arguments.tokens, arguments.joined)
    docs = list(map(nlp.make_doc, texts))
    print(f"{len(docs):,} documents, {sum(map(len, docs)):,} tokens. CPU seconds:")
    choose_questions([nlp.make_doc(texts[0])], pipe.task.name, 1, pipe=pipe)  # compiles kernels
    nlp(texts[0])
    compare(
        "From Docs",
        lambda: choose_questions(docs, pipe.task.name, arguments.count, pipe=pipe),
        lambda: sum(1 for _ in nlp.pipe(docs)),
    )
    docs.clear()
    with tempfile.TemporaryDirectory() as folder:
        pool, output = Path(folder, "pool.jsonl"), Path(folder, "questions.jsonl")
        pool.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        compare(
            "From text, with loading",
            lambda: ask(pool, output, arguments.count, pipeline=arguments.pipeline),
            lambda: sum(1 for _ in spacy.load(arguments.pipeline).pipe(texts)),
        )


if __name__ == "__main__":
    main()
