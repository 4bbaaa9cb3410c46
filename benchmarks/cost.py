"""Accuracy against cost: our three models and four peers, trained on the same few sentences.

    python benchmarks/cost.py outputs/wikigold

Each model trains in one process and predicts in another, on one thread, with an empty store of
vectors. It needs the transformers extra, and about half an hour. A model that has been measured in
the work folder is not measured again.
"""

import argparse
import json
import os
import random
import shutil
import time
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import pycrfsuite
import spacy
from chunker import crfsuite_features, f1, from_bio, train_crfsuite
from measuring import Bench
from spacy.tokens import Doc, DocBin, Span

from spacy_partial import Annotation
from spacy_partial.encoders.store import FOLDER_VARIABLE
from spacy_partial.formats import read_corpus
from spacy_partial.tables import right_aligned

OURS, STOCK = ("-m", "spacy", "partial", "config"), ("-m", "spacy", "init", "config")
# spaCy's schedule of 20,000 steps would take a day on a CPU.
FINE_TUNING = (
    "--training.max_steps=400",
    "--training.eval_frequency=100",
    "--training.optimizer.learn_rate.warmup_steps=40",
    "--training.optimizer.learn_rate.total_steps=400",
    "--training.accumulate_gradient=1",
    "--training.batcher.size=300",
    "--system.gpu_allocator=null",
)
CONFIGS = {  # the command that writes each config, and options for training
    "sparse": ((*OURS, "--task=ner"), ()),
    "frozen": ((*OURS, "--task=ner", "--model=frozen"), ()),
    "ner": ((*STOCK, "--force", "--pipeline=ner"), ()),
    "spancat": ((*STOCK, "--force", "--pipeline=spancat"), ()),
    "transformer": ((*STOCK, "--force", "--pipeline=ner", "--gpu"), FINE_TUNING),
}
MODELS = ("sparse", "frozen", "distilled", "crfsuite", "ner", "spancat", "transformer")


def sentences(path):
    """Each Doc's words, and its entities as (start, end, label)."""
    for doc in read_corpus(path, spacy.blank("en")):
        marks = (mark for mark in Annotation(doc, "ner").marks if mark.kind == "span")
        spans = (doc.char_span(mark.start, mark.end, mark.labels[0]) for mark in marks)
        yield [token.text for token in doc], [(s.start, s.end, s.label_) for s in spans]


def draw_sets(sets, work, count):
    """A tenth of the labelled sentences choose the model. The others are for distilling."""
    pool, vocab = list(sentences(sets / "train.spacy")), spacy.blank("en").vocab
    random.Random(0).shuffle(pool)
    docs = [Doc(vocab, words) for words, _ in pool]
    for doc, (_, entities) in zip(docs[:count], pool):
        doc.ents = doc.spans["sc"] = [Span(doc, *entity) for entity in entities]
    dev = count // 10
    for name, part in {"dev": docs[:dev], "train": docs[dev:count], "all": docs[dev:]}.items():
        DocBin(docs=part).to_disk(work / f"{name}.spacy")
    (work / "train.json").write_text(json.dumps(pool[dev:count]))
    (work / "test.json").write_text(json.dumps(list(sentences(sets / "test.spacy"))))


def train(bench, model):
    """The seconds and megabytes that it took to write `model-best` in the model's folder."""
    work, folder = bench.work, bench.work / model
    if model == "crfsuite":
        return bench.python(__file__, bench.data, "--work", work, "--step", "train", model)
    if model == "distilled":
        teacher, output = work / "frozen/model-best", f"--output={folder / 'model-best'}"
        return bench.python(
            "-m", "spacy", "partial", "distill", teacher, work / "all.spacy", output
        )
    (command, options), config = CONFIGS[model], folder / "config.cfg"
    bench.python(*command, config)
    paths = (f"--paths.{name}={work / name}.spacy" for name in ("train", "dev"))
    return bench.python("-m", "spacy", "train", config, *paths, "-o", folder, *options)


def predictor(path):
    """A function from lists of words to their sets of entities."""
    if path.is_file():
        tagger = pycrfsuite.Tagger()
        tagger.open(str(path))
        return lambda texts: [from_bio(tagger.tag(crfsuite_features(words))) for words in texts]
    nlp = spacy.load(path)
    return lambda texts: [
        {(span.start, span.end, span.label_) for span in doc.ents or doc.spans.get("sc", ())}
        for doc in nlp.pipe(Doc(nlp.vocab, words) for words in texts)
    ]


def run_step(work, step, model):
    """What a process of its own does, so that its memory is the model's alone."""
    path, labelled = work / model / "model-best", json.loads((work / "train.json").read_text())
    if step == "train":
        return train_crfsuite(labelled, path)
    test = [
        (words, set(map(tuple, entities)))
        for words, entities in json.loads((work / "test.json").read_text())
    ]
    predict, texts = predictor(path), [words for words, _ in test]
    predict([words for words, _ in labelled[:20]])  # loads kernels and weights
    start = time.process_time()
    found = predict(texts)
    speed = sum(map(len, texts)) / (time.process_time() - start)
    (work / model / "predicted.json").write_text(json.dumps([f1(found, test), speed]))


def measure(bench, model):
    folder = bench.work / model
    if not (record := folder / "cost.json").exists():
        folder.mkdir(exist_ok=True)
        shutil.rmtree(folder / "vectors", ignore_errors=True)
        os.environ[FOLDER_VARIABLE] = str(folder / "vectors")
        training = train(bench, model)
        _, peak = bench.python(__file__, bench.data, "--work", bench.work, "--step", "test", model)
        files = [folder / "model-best", *(folder / "model-best").rglob("*")]
        size = sum(file.stat().st_size for file in files if file.is_file()) / 1e6
        score, speed = json.loads((folder / "predicted.json").read_text())
        record.write_text(json.dumps([score, *training, speed, peak, size]))
    score, *costs, size = json.loads(record.read_text())
    return model, f"{score:.1f}", *(f"{cost:,.0f}" for cost in costs), f"{size:,.1f}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path, help="a folder with train.spacy and test.spacy")
    parser.add_argument("--sentences", type=int, default=200, help="how many are labelled")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--work", type=Path, help="default: cost-SENTENCES, beside the sets")
    parser.add_argument("--step", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    work = arguments.work or arguments.sets / f"cost-{arguments.sentences}"
    if arguments.step:
        return run_step(work, *arguments.step)
    work.mkdir(parents=True, exist_ok=True)
    draw_sets(arguments.sets, work, arguments.sentences)
    bench = Bench(arguments.sets, work, cpu=True)
    rows = [("model", "F1", "training s", "training MB", "words/s", "predicting MB", "disk MB")]
    for model in arguments.models:
        print(f"Measuring {model}", flush=True)
        rows.append(measure(bench, model))
    print(*right_aligned(rows), sep="\n")


if __name__ == "__main__":
    main()
