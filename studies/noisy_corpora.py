"""Make a corpus of named sources, its gold and a test set for each of four noisy corpora.

Each gets a folder with sources.spacy, gold.spacy (the same texts, for scoring only) and test.spacy.
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from spacy.tokens import Doc

from spacy_partial import Annotation
from spacy_partial.errors import exiting_plainly
from spacy_partial.files import read_text, unquoted_path, write_text
from spacy_partial.formats import Reading, blank_pipeline, convert, write_corpora

from .entity_corpora import Sentence, blocks, wikigold, words


def columns(
    paths: Sequence[Path], names: str, source: str | None = None, by: Sequence[str] = ()
) -> list[Doc]:
    reading = Reading(blank_pipeline("en"), "ner", columns=names, source=source, by=by)
    return convert(paths, "conll", reading)


def from_sentences(sentences: list[Sentence], source: str | None = None, *by: str) -> list[Doc]:
    with tempfile.TemporaryDirectory() as scratch:
        rows = ("".join(f"{word}\t{tag}\n" for word, tag in sentence) for sentence in sentences)
        write_text(path := Path(scratch) / "sentences.conll", "\n".join(rows))
        return columns([path], "word,label", source, by)


def crowd(data: Path) -> dict[str, list[Doc]]:
    folder = data / "conll2003_crowd"
    return {
        "sources": columns([folder / "answers.txt"], "word,labels"),
        "gold": columns([folder / "ground_truth.txt"], "word,label"),
        "test": columns([folder / "test.bio"], "word,label"),
    }


def bc5cdr(data: Path) -> dict[str, list[Doc]]:
    folder = data / "bc5cdr_llm"
    kinds = {"ChatGPT": "model", "UniNER": "model", "DictMatching": "list"}
    docs, *others = (
        columns([folder / name / "train.txt"], "word,label,_", kind, [name])
        for name, kind in kinds.items()
    )
    for doc, *same in zip(docs, *others):
        Annotation(doc, "ner").add(m for other in same for m in Annotation(other, "ner").marks)
    return {
        "sources": docs,
        "gold": columns([folder / "ChatGPT/train.txt"], "word,_,label"),
        "test": columns([folder / "test.txt"], "word,label"),
    }


def ncbi(data: Path) -> dict[str, list[Doc]]:
    """The rules only mark spans. Their silence is no vote."""
    folder, vocab = data / "ncbi_disease_lf", blank_pipeline("en").vocab
    rules = json.loads(read_text(folder / "meta.json"))["lf"]
    sets: dict[str, list[Doc]] = {"sources": [], "gold": [], "test": []}
    for name, docs in sets.items():
        path = folder / ("test.json" if name == "test" else "train.json")
        for record in json.loads(read_text(path)).values():
            docs.append(doc := Doc(vocab, record["data"]["text"]))
            if name == "sources":
                said = [
                    (Annotation(doc, "ner", "list", r), s)
                    for r, s in zip(rules, record["weak_labels"])
                ]
            else:
                said = [(Annotation(doc, "ner").complete(), record["label"])]
            for annotation, spans in said:
                for start, end, label in spans:
                    annotation.span(doc[start:end], label)
    return sets


def distant(data: Path) -> dict[str, list[Doc]]:
    folder = data / "wikigold"
    tags = {number: tag for tag, number in json.loads(read_text(folder / "tag_to_id.json")).items()}
    sentences = [
        list(zip(record["str_words"], map(tags.__getitem__, record["tags"])))
        for record in json.loads(read_text(folder / "train.json"))
    ]
    gold = {
        words(s): s
        for rows in blocks(folder / "wikigold.conll.txt")
        if (s := [(w, t) for w, t in rows])
    }
    return {
        "sources": from_sentences(sentences, "list", "distant"),
        "gold": from_sentences([gold[words(sentence)] for sentence in sentences]),
        "test": from_sentences(wikigold(folder)["test"]),
    }


CORPORA = {"crowd": crowd, "bc5cdr": bc5cdr, "ncbi": ncbi, "wikigold": distant}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=unquoted_path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    for name, read in CORPORA.items():
        sets = read(arguments.data)
        write_corpora({arguments.output / name / f"{k}.spacy": docs for k, docs in sets.items()})
        print(f"{arguments.output / name}: {len(sets['sources']):,} documents", flush=True)


if __name__ == "__main__":
    with exiting_plainly():
        main()
