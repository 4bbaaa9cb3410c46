"""The `predict` command beside `nlp.pipe`, and its memory when the input grows tenfold."""

import csv
from dataclasses import replace
from itertools import cycle, islice

import chunker
import spacy
from measuring import show, show_speed

from spacy_partial.formats import Reading
from spacy_partial.workflows.predicting.command import predict

FILES = [*chunker.FILES, "wnut17/wnut17train.conll"]
N_TEXTS = 10_000


def write_texts(bench, name, count):
    """CoNLL-2000's sentences. Each has a new word, so that the vocabulary never stops growing."""
    sentences = (" ".join(words) for words, _ in chunker.columns(bench.data / FILES[0]))
    rows = [(k, f"{text} ref{k}x") for k, text in enumerate(islice(cycle(sentences), count))]
    with (path := bench.work / name).open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([("id", "text"), *rows])
        else:
            file.writelines(f"{text}\n" for _, text in rows)
    return path


def recogniser(bench):
    folder = bench.prepare(FILES[2], "ner", "--format=conll")
    if not (folder / "model-best").exists():
        bench.train(folder, "train.spacy", "-o", folder, "--training.max_steps=500")
    return folder / "model-best"


def speed(bench):
    """Both sides load the pipeline and read the file. The peer keeps nothing that it finds."""
    texts, reading = write_texts(bench, "texts.txt", N_TEXTS), Reading(spacy.blank("xx"))

    def peer(pipeline):
        with texts.open(encoding="utf-8") as file:
            for _ in spacy.load(pipeline).pipe(line.rstrip("\n") for line in file):
                pass

    def ours(path):
        def run(pipeline):
            predict(str(pipeline), [texts], path, reading)
            path.unlink()

        return run

    for task, pipeline in (("entities", recogniser(bench)), ("chunks", chunker.trained(bench))):
        suffixes = (".jsonl", ".csv")
        runs = [peer, *(ours(bench.work / f"found{suffix}") for suffix in suffixes)]
        (theirs, *seconds), _ = bench.race(*((run, pipeline.resolve) for run in runs))
        for suffix, taken in zip(suffixes, seconds):
            rates = f"{N_TEXTS / taken:,.0f}", f"{N_TEXTS / theirs:,.0f}", f"{theirs / taken:.2f}x"
            show(f"predict {task} to {suffix}, and nlp.pipe, texts/s", *rates, "> 0.8x")


def two_cores(bench):
    """The whole command, by the wall even under --cpu, since two processes use more CPU time."""
    by_wall, found, count = replace(bench, cpu=False), bench.work / "found.jsonl", 15 * N_TEXTS

    def seconds(texts, n_process):
        command = "-m", "spacy", "partial", "predict", chunker.trained(bench), texts, "-o", found
        taken, _ = by_wall.python(*command, f"--n-process={n_process}")
        found.unlink()
        return taken

    many, one = write_texts(bench, "many.txt", count), write_texts(bench, "one.txt", 1)
    seconds(one, 1)  # compiles the kernels
    ours, peer = seconds(many, 2), seconds(many, 1)
    show_speed("predict in two processes and in one, texts/s", count, ours, peer, "1.7x", "")
    ours, peer = ours - seconds(one, 2), peer - seconds(one, 1)
    show_speed("  less the time for a single text", count, ours, peer, "", "")


def memory(bench):
    pipeline = recogniser(bench)
    for source, suffix in ((".txt", ".jsonl"), (".csv", ".csv"), (".txt", ".spacy")):
        peaks, found = [], bench.work / f"found{suffix}"
        for count in (10 * N_TEXTS, N_TEXTS):
            texts = write_texts(bench, f"texts{source}", count)
            peaks.append(
                bench.python("-m", "spacy", "partial", "predict", pipeline, texts, "-o", found)[1]
            )
            found.unlink()
        measure = f"predict {source} to {suffix}, ten inputs and one, peak MB"
        show(measure, *(f"{peak:.0f}" for peak in peaks), f"{peaks[0] / peaks[1]:.2f}x", "< 1.2x")
