"""Dividing a corpus into training, dev and test sets."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from spacy.tokens import Doc

from ..errors import InputError, counted
from ..formats import corpus_pipeline, read_corpus, write_corpora
from ..formats.corpus import CORPUS, corpus_files
from ..learning.span_evidence import weigh_evidence
from ..overwriting import refuse_overwriting
from ..problems import Problem
from ..stages.corpus import encode_in_batches
from ..tasks import get_task, no_annotation, tasks_held

COMPLETE, PARTIAL, UNANNOTATED = range(3)


def write_split(
    corpus: Path,
    output: Path,
    shares: Mapping[str, float],
    task: str | None,
    lang: str,
    rng: np.random.Generator,
) -> list[str]:
    """Returns what to say."""
    docs = read_corpus(corpus, corpus_pipeline(lang))
    levels = completeness(docs, task)
    sets = split_corpus(docs, levels, corpus, shares, rng)
    paths = {name: output / f"{name}.spacy" for name in ("train", *shares)}
    for name in sets:
        refuse_overwriting(corpus_files(corpus), paths[name], CORPUS)
    write_corpora({paths[name]: [docs[k] for k in indices] for name, indices in sets.items()})
    lines = []
    for name, path in paths.items():
        if name in sets:
            complete = (levels[sets[name]] == COMPLETE).sum()
            size = counted(len(sets[name]), "document")
            lines.append(f"Wrote {path}: {size}, {complete:,} of them complete.")
        elif path.exists():
            lines.append(f"{path} is not from this split, and may overlap with it.")
    return lines


def completeness(docs: Sequence[Doc], task_name: str | None = None) -> np.ndarray:
    """Each document's level, by the named task, or else by the one that it says most about."""
    levels = np.full(len(docs), UNANNOTATED)
    for task in [get_task(task_name)] if task_name else tasks_held(docs):
        marks = [task.marks(doc) for doc in docs]
        annotated = np.array(list(map(bool, marks)))
        if annotated.any():
            gaps = np.zeros(len(docs), dtype=int)
            for stage in task.stages:
                parts = [problem for _, problem in encode_in_batches(stage, docs, marks)]
                gaps += np.concatenate([part.count_by_doc(~part.decided()) for part in parts])
            if task.is_search and weigh_evidence(Problem.join(parts)).one_sided:
                # A document without marks then says something too, and one that is nothing but
                # a marked name is no better a test than the rest.
                annotated[:] = True
                gaps += [all(m.kind == stage.mark.name for m in doc_marks) for doc_marks in marks]
            levels[annotated] = np.minimum(levels, np.where(gaps, PARTIAL, COMPLETE))[annotated]
    return levels


def split_corpus(
    docs: Sequence[Doc],
    levels: np.ndarray,
    name: object,
    shares: Mapping[str, float],
    rng: np.random.Generator,
) -> dict[str, list[int]]:
    """The documents of `train`, and of each held-out set with a share of the annotated ones.

    Equal texts stay together. Held-out sets take complete documents first, in the order given.
    """
    n_annotated = int((levels < UNANNOTATED).sum())
    if not n_annotated:
        raise no_annotation(name, None)
    if sum(shares.values()) >= 100:
        raise InputError("--dev and --test leave nothing to train on. Keep their sum under 100.")
    by_text = defaultdict(list)
    for index, doc in enumerate(docs):
        by_text["".join(doc.text.split())].append(index)
    groups = list(by_text.values())
    groups = [groups[k] for k in rng.permutation(len(groups))]
    waiting = [group for group in groups if levels[group].min() < UNANNOTATED]
    waiting.sort(key=lambda group: -levels[group].max())

    sets: dict[str, list[int]] = {}
    asked = [held_out for held_out, share in shares.items() if share]
    for k, held_out in enumerate(asked):
        wanted = max(round(n_annotated * shares[held_out] / 100), 1)
        # Among span-only documents, a small set might otherwise have no mark at all.
        marked = [g for g in waiting if any(docs[i].spans or docs[i].ents for i in g)]
        if marked and levels[marked[-1]].max() == levels[waiting[-1]].max():
            waiting.append(waiting.pop(waiting.index(marked[-1])))
        # One text is left for each later set, and one for training.
        while len(sets.get(held_out, ())) < wanted and len(waiting) > len(asked) - k:
            sets.setdefault(held_out, []).extend(waiting.pop())
        if held_out not in sets:
            raise InputError(
                f"{name} has too few different annotated documents: {len(waiting)}, for train and "
                f"{' and '.join(asked)}. Annotate more, or divide long documents into several."
            )
    taken = {index for indices in sets.values() for index in indices}
    train = [index for index in range(len(docs)) if index not in taken]
    return {"train": train, **{held_out: sorted(indices) for held_out, indices in sets.items()}}
