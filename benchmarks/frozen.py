"""The frozen model on WikiGold: encoding beside plain `transformers`, and training with its vectors
stored beside the sparse model. It needs the transformers extra.
"""

import json
import statistics

from measuring import show, show_speed

from spacy_partial.encoders import default_encoder
from spacy_partial.encoders.checkpoint import find_checkpoint
from spacy_partial.encoders.network import Network

FILES = ["wikigold/wikigold.conll.txt", "wikigold/train.json"]
SENTENCES = 128  # the first ones, for encoding


def encoding(bench):
    """The peer runs in float32 as we do, on one sentence or on 32 in order, whichever is faster."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    listed = json.loads((bench.data / FILES[1]).read_text("utf-8"))[:SENTENCES]
    sentences = [sentence["str_words"] for sentence in listed]
    folder = find_checkpoint(default_encoder("en")).folder
    network, model = Network(folder, "cpu"), AutoModel.from_pretrained(folder, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(folder, add_prefix_space=True)

    def ours(sentences):
        return [network.encode(batch) for batch in network.batches(sentences)]

    @torch.inference_mode()
    def plain(sentences, size):
        for start in range(0, len(sentences), size):
            batch = sentences[start : start + size]
            model(**tokenizer(batch, is_split_into_words=True, padding=True, return_tensors="pt"))

    ours(sentences[:1]), plain(sentences[:1], 1)  # the first pass reads the weights
    seconds = bench.timed(ours, sentences)[0]
    peer = min(bench.timed(plain, sentences, size)[0] for size in (1, 32))
    n_words = sum(map(len, sentences))
    show_speed("Encoding, and plain transformers, words/s", n_words, seconds, peer, "2x", "")


def training(bench):
    """The whole command, from starting Python to saving the pipeline. The store is the user's."""
    sparse = bench.prepare(FILES[0], "ner", "--format=conll")
    frozen = bench.work / "frozen"
    bench.partial("config", frozen / "config.cfg", "--task=ner", "--model=frozen")
    for name in ("train.spacy", "dev.spacy"):
        (frozen / name).write_bytes((sparse / name).read_bytes())
    bench.train(frozen, "train.spacy", "--training.max_steps=1")  # fills the store
    passes = [
        [bench.train(folder, "train.spacy", "-o", folder)[0] for folder in (frozen, sparse)]
        for _ in range(3)
    ]
    ours, peer = map(statistics.median, zip(*passes))
    figures = f"{ours:.1f}", f"{peer:.1f}", f"{ours / peer:.1f}x"
    show("Training on stored vectors, and sparse, seconds", *figures, "<= 3x")
