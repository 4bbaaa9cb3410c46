"""spaCy's own `ner` and `spancat` as peers, each trained on the config that spaCy generates."""

import time
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from spacy_partial.annotation import Mark
from spacy_partial.formats import blank_pipeline, read_corpus
from spacy_partial.tasks import Task

from .commands import command

STOCK = ("ner", "spancat")


def as_stock_gold(corpus: Path, task: Task, unmarked: str = "outside", lang: str = "en") -> None:
    """Put the marked spans where spaCy reads them. Only `ner` needs them not to overlap."""
    docs = read_corpus(corpus, blank_pipeline(lang))
    for doc in docs:
        spans: list = [
            doc.char_span(m.start, m.end, m.labels[0]) for m in task.marks(doc) if m.kind == "span"
        ]
        task.clear(doc)
        doc.spans["sc"] = spans
        if not task.nests:
            doc.set_ents(spans, default=unmarked)
    DocBin(docs=docs).to_disk(corpus)


def train_stock(
    component: str, corpus: Path, task: Task, folder: Path, *options: str, lang: str = "en"
) -> Path:
    """A tenth of the corpus tells spaCy when to stop, and picks the model that is returned."""
    command("partial", "split", corpus, "-o", folder / "stock")
    paths = {name: folder / "stock" / f"{name}.spacy" for name in ("train", "dev")}
    for path in paths.values():
        as_stock_gold(path, task, lang=lang)
    config = folder / "stock.cfg"
    command("init", "config", config, f"--pipeline={component}", f"--lang={lang}", "--force")
    flags = (f"--paths.{name}={path}" for name, path in paths.items())
    command("train", config, *flags, "-o", folder, *options)
    return folder / "model-best"


def stock_scores(nlp: Language, examples: Sequence[Example], task: Task) -> dict[str, float]:
    """The task's own scores, so that a peer is judged exactly as we are."""
    references = [example.reference for example in examples]
    gold = [task.marks(doc) for doc in references]
    found = [
        [
            Mark("span", span.start_char, span.end_char, (span.label_,))
            for span in (*doc.ents, *doc.spans.get("sc", ()))
        ]
        for doc in nlp.pipe(example.predicted for example in examples)
    ]
    scores = {}
    for each in task.comparisons:
        labels = sorted(each.stage.labels(chain(*gold, *found)))
        scores.update(each.counts(references, gold, found, labels).scores(each.name))
    return scores


def words_a_second(nlp: Language, docs: Sequence[Doc], passes: int = 3) -> float:
    """Of the quickest pass over copies of the Docs' words, in CPU time."""
    seconds = []
    for _ in range(passes):
        bare = [Doc(nlp.vocab, [t.text for t in d], [bool(t.whitespace_) for t in d]) for d in docs]
        start = time.process_time()
        n_words = sum(map(len, nlp.pipe(bare)))
        seconds.append(time.process_time() - start)
    return n_words / min(seconds)
