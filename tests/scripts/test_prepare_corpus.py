import json
from pathlib import Path

import pytest
import spacy

from spacy_partial.formats import read_corpus

PORTS = [f"{start}{end}" for start in ("Nor", "Ost", "Vel", "Kor") for end in "aeiou"]


def write_pairs(path="my file.jsonl"):
    rows = [[f"Fog hid {port} today", {"entities": [[8, 12, "LOC"]]}] for port in PORTS]
    Path(path).write_text("\n".join(map(json.dumps, rows)))
    return path


def texts(path):
    return {doc.text for doc in read_corpus(Path(path), spacy.blank("en"))}


def test_espa_divides_a_corpus_in_any_format(script, capsys):
    options = ["--task=ner", "--lang=en", "--format=", "--unmarked=outside"]
    script("prepare_corpus", "espa", "out", "--corpus", write_pairs(), *options)
    initial, pool, test = (texts(f"out/{name}.spacy") for name in ("initial", "pool", "test"))
    assert (len(initial), len(pool), len(test)) == (2, 14, 4)
    assert len(initial | pool | test) == len(PORTS)
    assert "only 64 tokens" in capsys.readouterr().out


def test_own_passes_on_options_as_windows_quotes_them(script):
    Path("rows.csv").write_bytes("my body,entities\nFog hid Malmö,LOC: Malmö\n".encode("cp1252"))
    script(
        *("prepare_corpus", "own", "out", '--corpus="rows.csv"', "--task=ner", '--format="table"'),
        *('--unmarked=""', "--options=\"encoding=cp1252 'column=my body'\""),
    )
    assert texts("out/corpus.spacy") == {"Fog hid Malmö"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--corpus=my file.jsonl", "--unmarked=unknown"], "--vars.unmarked outside"),
        (["--corpus=my file.jsonl", "--options=column='a"], "Pair its quotes"),
        (["--corpus=absent.jsonl"], "absent.jsonl"),
        ([], "--vars.corpus"),
    ],
)
def test_espa_refuses_what_it_cannot_sweep(script, capsys, arguments, message):
    write_pairs()
    with pytest.raises(SystemExit) as ending:
        script("prepare_corpus", "espa", "out", "--task=ner", *arguments)
    assert ending.value.code
    assert message in capsys.readouterr().err
    assert not Path("out/pool.spacy").exists()
