"""The imports that the docs and scripts of release 0.2 show. Never remove one."""

import inspect
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# Each name with its parameters, if it is called. One that ends in = has a default.
RELEASED = {
    "spacy_partial": [
        "Annotation(doc, task, source=)",
        "InputError",
        "Mark(kind, start, end, labels=, source=, probability=, options=, link=)",
        "Chain",
        "MarginalLikelihood(l2=)",
        "Scores(labels, transitions=)",
        "register_extensions()",
        "to_displacy",
    ],
    "spacy_partial.annotation": ["label_set(labels)"],
    "spacy_partial.budget.information.curve": ["describe_strength(curve)"],
    "spacy_partial.budget.information.structures": [
        "TRIALS",
        "structure_curve(structure, size, rng, labels=, trials=)",
    ],
    "spacy_partial.cli": ["app"],
    "spacy_partial.errors": ["InputError", "exiting_plainly()", "quote(value, limit=)"],
    "spacy_partial.experiments": ["plots"],
    "spacy_partial.experiments.adaptation.report": ["write_report(sizes, records, output)"],
    "spacy_partial.experiments.adaptation.study": ["Adaptation(source, target)", "RUNS_A_REPEAT"],
    "spacy_partial.experiments.ambiguity.report": ["write_report(study, records, output)"],
    "spacy_partial.experiments.ambiguity.study": ["AmbiguityStudy(train, held_out, written)"],
    "spacy_partial.experiments.information_plot": [
        "plot_curve(curve, path)",
        "plot_gains(panels, path)",
    ],
    "spacy_partial.experiments.preparation": [
        "prepare_pool(initial_path, others, nlp, task_name, learner, features, seed)"
    ],
    "spacy_partial.experiments.records": ["read_records(path)", "write_records(path, records)"],
    "spacy_partial.experiments.simulation": ["stopping"],
    "spacy_partial.experiments.simulation.loop": ["Simulation(study, gold, marks)"],
    "spacy_partial.experiments.simulation.report": ["simulate(simulation, repeats, output)"],
    "spacy_partial.experiments.statistics": [
        "Curves(points, gain)",
        "compare(records, other_test=)",
        "estimate(values)",
    ],
    "spacy_partial.files": [
        "read_text(path, encoding=)",
        "refuse_overwriting(inputs, output)",
        "replacing(path)",
        "unquoted_path(argument)",
        "write_text(path, text)",
    ],
    "spacy_partial.formats": [
        "Reading(nlp, task=, unmarked=, encoding=, columns=, text=, column=, notes=, "
        "align=, overlaps=, offsets=, own_labels=, drop_contradictions=)",
        "blank_pipeline(lang, graphemes=)",
        "corpus_pipeline(lang)",
        "read_corpus(path, nlp)",
        "write_corpora(corpora)",
    ],
    "spacy_partial.formats.base": [
        "Reading(nlp, task=, unmarked=, encoding=, columns=, text=, column=, notes=, "
        "align=, overlaps=, offsets=, own_labels=, drop_contradictions=)"
    ],
    "spacy_partial.formats.converting.convert": [
        "convert(inputs, format_name, reading, merge=, output=, otherwise=)"
    ],
    "spacy_partial.formats.corpus": ["check_corpus_name(path)", "corpus_files(path)"],
    "spacy_partial.formats.ud.sentences": ["read_conllu(path, reading)"],
    "spacy_partial.pipeline.config": [
        "generate_config(tasks, lang, model, features, table=, base=, stream=)"
    ],
    "spacy_partial.pipeline.examples.corpus": [
        "Corpus(path, max_length=, retokenize=, gold_tokens=, weight=)",
        "with_given_tokens(reference, attributes)",
    ],
    "spacy_partial.pipeline.neighbours": ["load(pipeline)"],
    "spacy_partial.progress": ["progress(items, activity, total=)"],
    "spacy_partial.tasks": ["TASKS", "Task()"],
}


@pytest.mark.parametrize("module", RELEASED)
def test_a_released_import_takes_the_same_arguments(module):
    for entry in RELEASED[module]:
        name, is_called, listed = entry.removesuffix(")").partition("(")
        exec(f"from {module} import {name}", imported := {})
        if is_called:
            released = listed.split(", ") if listed else []
            parameters = inspect.signature(imported[name]).parameters.values()
            current = [p.name + "=" * (p.default is not p.empty) for p in parameters]
            assert current[: len(released)] == released, name
            assert all(added.endswith("=") for added in current[len(released) :]), name


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A copy of the package with no clone around it."""
    folder = tmp_path_factory.mktemp("site")
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "spacy_partial", folder / "spacy_partial", ignore=ignored)
    return folder


def import_studies(installed, cwd):
    program = f"""
import importlib, sys
sys.path[0] = {str(installed)!r}
from spacy_partial.experiments.statistics import estimate
for module in ("adaptation.study", "ambiguity.report", "simulation.loop"):
    try:
        print(importlib.import_module("spacy_partial.experiments." + module).__file__)
    except ModuleNotFoundError as error:
        print(error)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_an_installed_package_finds_the_studies_of_the_clone_that_it_runs_in(installed):
    folders = [Path(line).parents[1] for line in import_studies(installed, ROOT)]
    assert folders == [ROOT.resolve() / "studies"] * 3


def test_without_a_clone_the_message_says_where_a_study_is(installed, tmp_path):
    studies = ("adaptation", "ambiguity", "simulation")
    for study, line in zip(studies, import_studies(installed, tmp_path), strict=True):
        assert f"It is studies/{study} in a clone" in line
