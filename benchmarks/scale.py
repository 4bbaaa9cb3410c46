"""Time and memory when a document or a corpus grows tenfold."""

import json
from itertools import cycle, islice

import chunker
import spacy
from measuring import show
from spacy.tokens import Doc, DocBin


def show_growth(measure, large, small, target, accuracy="", digits=1):
    cells = f"{large:.{digits}f}", f"{small:.{digits}f}", f"{large / small:.1f}x"
    show(measure, *cells, target, accuracy)


def long_document(bench):
    """With no sentence boundary, and no punctuation to stand for one."""
    nlp = spacy.load(chunker.trained(bench))
    words = [
        word for sentence, _ in chunker.test_set(bench) for word in sentence if word[0].isalnum()
    ]
    runners = [
        (nlp, lambda size=size: Doc(nlp.vocab, words=list(islice(cycle(words), size))))
        for size in (100_000, 10_000)
    ]
    seconds, _ = bench.race(*runners)
    show_growth("One Doc of 100,000 tokens, and of 10,000, seconds", *seconds, "< 12x", digits=3)


def large_corpus(bench):
    """The larger corpus is one file of ten copies. Both learn the same model, so only the corpus
    can take more memory.
    """
    folder = chunker.prepared(bench)
    whole = DocBin(store_user_data=True).from_disk(folder / "train.spacy")
    tenth = DocBin(docs=islice(whole.get_docs(spacy.Vocab()), 0, None, 10))
    tenfold = DocBin(store_user_data=True)
    for _ in range(10):
        tenfold.merge(whole)
    tenth.to_disk(folder / "tenth.spacy")
    tenfold.to_disk(folder / "tenfold.spacy")

    def train(corpus, *options):
        seconds, megabytes = bench.train(folder, corpus, "-o", folder / "scale", *options)
        meta = json.loads((folder / "scale/model-best/meta.json").read_text("utf-8"))
        return seconds, megabytes, f"{100 * meta['performance']['chunk_f']:.1f}"

    seconds, _, scores = zip(train("train.spacy"), train("tenth.spacy"))
    accuracy = f"dev F1 {', '.join(scores)}"
    show_growth("Training on the corpus, and a tenth, seconds", *seconds, "< 12x", accuracy)
    epoch = [
        "--training.max_epochs=-1",
        "--training.max_steps=250",
        "--training.eval_frequency=250",
    ]
    seconds, megabytes, scores = zip(train("tenfold.spacy", *epoch), train("train.spacy", *epoch))
    accuracy = f"dev F1 {', '.join(scores)}"
    show_growth("A streamed epoch of ten corpora, and of one, seconds", *seconds, "< 12x", accuracy)
    show_growth("  peak MB", *megabytes, "< 1.5x", digits=0)
