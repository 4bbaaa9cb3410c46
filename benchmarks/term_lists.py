"""The memory that `match` needs for a very long term list."""

import random
from string import ascii_lowercase

from measuring import show

TERMS = 1_000_000
TEXTS = 2_000


def a_million(bench):
    """Terms of two words that no other term shares, which is the worst case for their index."""
    rng = random.Random(0)

    def word():
        return "".join(rng.choices(ascii_lowercase, k=8))

    terms = [f"{word()} {word()}" for _ in range(TERMS)]
    listed, texts = bench.work / "terms.csv", bench.work / "texts.txt"
    listed.write_text("term,label\n" + "".join(f"{term},DRUG\n" for term in terms))
    texts.write_text("".join(f"Give {term} twice a day.\n" for term in terms[:TEXTS]))
    output = bench.work / "matched.jsonl"
    seconds, megabytes = bench.python(
        "-m", "spacy", "partial", "match", listed, texts, "-o", output
    )
    assert output.read_text().count('"DRUG"') == TEXTS
    show(f"`match` with {TERMS:,} terms, peak MB", f"{megabytes:.0f}", target="< 1000")
    show("  seconds", f"{seconds:.0f}")
