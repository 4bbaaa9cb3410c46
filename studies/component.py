"""The component that `spacy partial config` describes, for a study to fit many times."""

from collections.abc import Iterable, Sequence

from spacy.tokens import Doc
from thinc.api import Config

from spacy_partial.pipeline.components import partial_pipes
from spacy_partial.pipeline.config import generate_config
from spacy_partial.pipeline.recipes import load_untrained, recipe_of, start_alone
from spacy_partial.pipeline.route import with_inputs
from spacy_partial.problems import Problem
from spacy_partial.stages import MarksByDoc
from spacy_partial.tasks import Task


class Component:
    """A task's model, on the features of words. `recipe` is that of its generated config."""

    def __init__(
        self,
        task: Task,
        lang: str,
        labels: Iterable[str],
        docs: Sequence[Doc],
        model: str = "sparse",
    ) -> None:
        config = generate_config([task], lang, model, ["words"])
        nlp = load_untrained(Config().from_str(config, interpolate=False))
        [pipe] = partial_pipes(nlp)
        start_alone(nlp, pipe, labels, docs)
        self.stage, self.recipe = pipe.task.stages[-1], recipe_of(nlp, pipe)
        self.pipe, self.structure = pipe, self.stage.structure(pipe.labels)

    def problem(self, docs: Sequence[Doc], marks: MarksByDoc) -> Problem:
        """With the inputs that the recipe's model reads."""
        tokens = self.stage.tokens(docs)
        problem = self.stage.encode(tokens, marks, self.structure)
        model = self.recipe.model
        return model.for_fitting(with_inputs(problem, self.stage, tokens, model), docs)
