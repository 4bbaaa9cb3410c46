"""Every speed and size that the documentation reports, beside its peer and its target.

    python benchmarks/run.py assets [PART...]

All but `cores` run on one thread with the default config. Run it on an idle machine; it takes about
twelve minutes, or with `--targets` four. Speeds are medians of passes that take turns with the
peer's.
"""

import argparse
import compileall
import os
import tempfile
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import candidates
import chunker
import combining
import footprint
import frozen
import predicting
import scale
import tagging
import term_lists
from measuring import Bench, show

import spacy_partial
from spacy_partial.files import unquoted_path

PARTS = {  # each with the files that it reads
    "chunker": (chunker.against_crfsuite, chunker.FILES),
    "ner": (chunker.against_ner, chunker.FILES),
    "tagger": (tagging.compare_taggers, tagging.TAG_FILES),
    "segmenter": (tagging.compare_segmenters, tagging.WORD_FILES),
    "saved": (footprint.saved_chunker, chunker.FILES),
    "blank": (footprint.blank_pipeline, []),
    "document": (scale.long_document, chunker.FILES),
    "candidates": (candidates.long_document, candidates.FILES),
    "corpus": (scale.large_corpus, chunker.FILES),
    "terms": (term_lists.a_million, []),
    "combine": (combining.linearity, combining.FILES),
    "predict": (predicting.speed, predicting.FILES),
    "cores": (predicting.two_cores, chunker.FILES),
    "predict-memory": (predicting.memory, predicting.FILES),
    "encoding": (frozen.encoding, frozen.FILES),
    "frozen": (frozen.training, frozen.FILES),
}
NAMED_ONLY = ("encoding", "frozen")  # they need the transformers extra
TARGETS = ("chunker", "tagger", "segmenter", "cores", "saved", "blank")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=unquoted_path, help="the folder of corpora")
    parser.add_argument(
        "parts", nargs="*", help=f"some of: {', '.join(PARTS)}. Default: all but the last two"
    )
    parser.add_argument("--targets", action="store_true", help=f"add {', '.join(TARGETS)}")
    parser.add_argument("--cpu", action="store_true", help="use CPU time, on a busy machine")
    parser.add_argument(
        "--work", type=Path, help="keep our corpora and models here, and reuse them"
    )
    arguments = parser.parse_args()
    named = [*arguments.parts, *(TARGETS if arguments.targets else ())]
    parts = named or [part for part in PARTS if part not in NAMED_ONLY]
    for part in parts:
        if part not in PARTS:
            parser.error(f"Unknown part {part!r}. Choose from: {', '.join(PARTS)}.")
        for path in (arguments.data / name for name in PARTS[part][1]):
            if not path.is_file():
                parser.error(
                    f"{path} does not exist. Fetch the corpora (docs/reference/workflows.md)."
                )
    # As pip does on installing, or commands would be timed while they compile our source.
    compileall.compile_dir(Path(spacy_partial.__file__).parent, quiet=2)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.data, arguments.work or Path(scratch), arguments.cpu)
        bench.work.mkdir(parents=True, exist_ok=True)
        show("", "ours", "peer", "ratio", "target", "accuracy, ours and the peer's")
        for part in parts:
            PARTS[part][0](bench)


if __name__ == "__main__":
    main()
