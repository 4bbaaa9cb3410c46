"""Make train.spacy and test.spacy of BC5CDR, WikiGold and Universal NER, in a folder each.

BC5CDR trains on its gold dev set. Its raw.txt lacks every sentence of the two gold sets.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from spacy_partial.errors import exiting_plainly
from spacy_partial.files import read_text, unquoted_path, write_text
from spacy_partial.formats import blank_pipeline, write_corpora
from spacy_partial.formats.base import Reading
from spacy_partial.formats.converting.convert import convert

Sentence = list[tuple[str, str]]


def blocks(path: Path) -> Iterator[list[list[str]]]:
    for block in read_text(path).split("\n\n"):
        if rows := [line.split() for line in block.splitlines() if line.strip()]:
            yield rows


def tie_or_break(path: Path) -> list[Sentence]:
    """AutoNER's rows are a word, I to begin a unit or O to go on with it, and a type."""
    sentences: list[Sentence] = []
    for word, tie, label in (row for rows in blocks(path) for row in rows):
        if word == "<s>":
            sentences.append([])
        elif word != "<eof>":
            tag = "O" if label == "None" else f"{'B' if tie == 'I' else 'I'}-{label}"
            sentences[-1].append((word, tag))
    return sentences


def words(sentence: Sentence) -> str:
    return " ".join(word for word, _ in sentence)


def wikigold(folder: Path) -> dict[str, list[Sentence]]:
    """The gold labels, divided as by Liang et al. (2020), with their dev and test sets as one."""
    listed = (json.loads(read_text(folder / name)) for name in ("dev.json", "test.json"))
    held_out = {" ".join(each["str_words"]) for part in listed for each in part}
    sets: dict[str, list[Sentence]] = {"train": [], "test": []}
    for rows in blocks(folder / "wikigold.conll.txt"):
        if sentence := [(word, tag) for word, tag in rows if word != "-DOCSTART-"]:
            sets["test" if words(sentence) in held_out else "train"].append(sentence)
    return sets


def universal(path: Path) -> list[Sentence]:
    return [[(row[1], row[2]) for row in rows if row[0] != "#"] for rows in blocks(path)]


def save(sentences: list[Sentence], output: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        columns = Path(scratch) / f"{output.stem}.conll"
        rows = ("".join(f"{word}\t{tag}\n" for word, tag in sentence) for sentence in sentences)
        write_text(columns, "\n".join(rows))
        write_corpora({output: convert([columns], "conll", Reading(blank_pipeline("en"), "ner"))})
    print(f"{output}: {len(sentences):,} sentences")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=unquoted_path)
    parser.add_argument("output", type=Path)
    data, output = vars(parser.parse_args()).values()
    names = {"train": "dev", "test": "test"}
    bc5cdr, uner = data / "bc5cdr_autoner", data / "uner_english_ewt"
    corpora = {
        "bc5cdr": {part: tie_or_break(bc5cdr / f"truth_{name}.ck") for part, name in names.items()},
        "wikigold": wikigold(data / "wikigold"),
        "uner": {part: universal(uner / f"en_ewt-ud-{name}.iob2") for part, name in names.items()},
    }
    for corpus, sets in corpora.items():
        for name, sentences in sets.items():
            save(sentences, output / corpus / f"{name}.spacy")
    gold = {words(sentence) for part in corpora["bc5cdr"].values() for sentence in part}
    raw = (" ".join(row[0] for row in rows) for rows in blocks(bc5cdr / "raw_text.txt"))
    write_text(output / "bc5cdr/raw.txt", "".join(f"{text}\n" for text in raw if text not in gold))


if __name__ == "__main__":
    with exiting_plainly():
        main()
