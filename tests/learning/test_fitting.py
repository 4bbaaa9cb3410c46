"""`fit` and the component are one training loop."""

import numpy as np
import pytest
import spacy
from pipeline import toy
from spacy.util import fix_random_seed
from thinc.api import Adam, Config

from spacy_partial import InputError
from spacy_partial.learning import Recipe, Schedule, fit
from spacy_partial.pipeline.config import generate_config
from spacy_partial.pipeline.recipes import load_untrained, recipe_of
from spacy_partial.pipeline.route import with_inputs
from spacy_partial.tasks import TASKS

NEURAL = {
    "@architectures": "spacy_partial.Neural.v1",
    "tok2vec": {
        "@architectures": "spacy.HashEmbedCNN.v2",
        "width": 8,
        "depth": 1,
        "embed_size": 50,
        "window_size": 1,
        "maxout_pieces": 2,
        "subword_features": False,
        "pretrained_vectors": None,
    },
    "templates": ["lower"],
}


def started(task, **config):
    """A component, its examples, and its last stage's problem with a unit for each of them."""
    nlp = spacy.blank("en")
    pipe = nlp.add_pipe(TASKS[task].factory, config=config)
    docs = toy.stories(nlp, [task], 12, known=0.8 if task == "chunk" else 1.0)
    examples, stage = toy.as_examples(nlp, docs), pipe.task.stages[-1]
    fix_random_seed(0)
    nlp.initialize(lambda: examples)
    seen = [example.predicted for example in examples]
    tokens, marks = stage.tokens(seen), list(map(pipe.task.marks, docs))
    problem = stage.encode_gold(tokens, marks, stage.structure(pipe.labels))
    problem = pipe.model.for_fitting(with_inputs(problem, stage, tokens, pipe.model), seen)
    assert problem.n_units == len(examples)
    return nlp, pipe, examples, problem


def in_order(batches):
    """A schedule of these very batches. `fit` gives each unit as a range from its number on."""

    def batcher(units):
        by_number = {unit.start: unit for unit in units}
        return [[by_number[k] for k in batch] for batch in batches]

    return Schedule(lambda: batcher, 0, 1, 0.0, lambda: Adam(0.01))


@pytest.mark.parametrize(
    ("task", "config"),
    [
        ("chunk", {"objective": {"l2": 1.0}}),
        ("chunk", {"objective": {"@misc": "spacy_partial.Perceptron.v1"}}),
        ("temporal", {}),
        ("chunk", {"model": NEURAL}),
    ],
    ids=["l2", "perceptron", "links", "neural"],
)
def test_the_same_batches_give_the_same_weights(task, config):
    nlp, pipe, examples, problem = started(task, **config)
    pipe.model.word_dropout = 0.0
    batches = [[0, 3, 5], [1, 2], [4, 6, 7, 11], [8, 9, 10], [0, 1, 2]]
    recipe = Recipe(pipe.model, pipe.objective, in_order(batches))
    fitted = fit(problem, recipe, np.random.default_rng(0)).model
    assert pipe.model.heads[problem.stage].table.n_rows == 0
    optimizer = Adam(0.01)
    for batch in batches:
        nlp.update([examples[k] for k in batch], sgd=optimizer)
    ours, theirs = (model.heads[problem.stage] for model in (fitted, pipe.model))
    assert ours.table.n_rows > 5
    for table in ("table", "transitions"):
        for key, values in getattr(ours, table).state().items():
            np.testing.assert_allclose(values, getattr(theirs, table).state()[key], atol=1e-5)
    for node, other in zip(fitted.walk(), pipe.model.walk(), strict=True):
        for name in node.param_names:
            np.testing.assert_allclose(node.get_param(name), other.get_param(name), atol=1e-5)


def test_a_batcher_that_leaves_out_everything_is_an_error():
    _, pipe, _, problem = started("chunk")
    with pytest.raises(InputError, match="leaves out every example"):
        fit(problem, Recipe(pipe.model, pipe.objective, in_order([])), np.random.default_rng(0))


def test_the_chunkers_schedule_gives_a_small_corpus_more_epochs():
    text = generate_config([TASKS["chunk"]], "en", "sparse", ["words"])
    nlp = load_untrained(Config().from_str(text, interpolate=False))
    schedule = recipe_of(nlp, nlp.get_pipe("partial_chunker")).schedule

    def epochs(n_sentences):
        batches = list(schedule.batcher()([range(25)] * n_sentences))
        assert sum(map(len, batches)) == n_sentences
        return schedule.max_steps / len(batches)

    assert epochs(100_000) == epochs(20_000) == 3
    assert 3 < epochs(1_000) <= epochs(300) == 10
