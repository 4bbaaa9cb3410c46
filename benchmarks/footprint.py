"""What a saved chunker, and having this package installed, cost a user."""

import statistics
import subprocess
import sys

import chunker
from measuring import PASSES, show

# Without our entry points, spaCy is as it would be without us.
_BLANK = """
import importlib.metadata, sys, time, catalogue
if sys.argv[1] == "without":
    everyone = catalogue.AVAILABLE_ENTRY_POINTS
    groups = everyone.values() if isinstance(everyone, dict) else [everyone]
    others = (e for group in groups for e in group if not e.value.startswith("spacy_partial"))
    catalogue.AVAILABLE_ENTRY_POINTS = importlib.metadata.EntryPoints(others)
import spacy
clock = getattr(time, sys.argv[2])
start = clock()
spacy.blank("en")
print(clock() - start)
assert ("spacy_partial" in sys.modules) == (sys.argv[1] == "with")
"""


def saved_chunker(bench):
    model = chunker.trained(bench)
    megabytes = sum(file.stat().st_size for file in model.rglob("*") if file.is_file()) / 1e6
    show("A saved chunker, MB", f"{megabytes:.1f}", target="< 15")
    programs = [f"import spacy; spacy.load({str(model)!r})('It answers .')", "import spacy"]
    rounds = [[bench.python("-c", program)[0] for program in programs] for _ in range(5)]
    ours, peer = map(statistics.median, zip(*rounds))
    cells = f"{ours:.2f}", f"{peer:.2f}", f"{ours - peer:+.2f}", "< +1.2"
    show("  loading and answering, and `import spacy`, seconds", *cells)


def blank_pipeline(bench):
    def seconds(side):
        command = [
            sys.executable,
            "-c",
            _BLANK,
            side,
            "process_time" if bench.cpu else "perf_counter",
        ]
        return float(subprocess.run(command, capture_output=True, check=True).stdout)

    rounds = [(seconds("with"), seconds("without")) for _ in range(PASSES)]
    ours, peer = map(min, zip(*rounds))
    cells = f"{ours:.3f}", f"{peer:.3f}", f"{ours / peer - 1:+.1%}", "< +10%"
    show("`spacy.blank` with us and without, seconds", *cells)
