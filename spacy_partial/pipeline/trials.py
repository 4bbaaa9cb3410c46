"""The trial fits by which a component chooses what to assume of unmarked text."""

from collections.abc import Sequence

from .. import defaults
from ..features.tokens import Tokens
from ..learning import Learner, Recipe, Schedule
from ..learning.fitting import fit_trial
from ..learning.span_only import Fit
from ..models import SparseModel
from ..objectives import Objective
from ..problems import Problem
from ..stages import Stage
from ..tasks import Task
from .route import with_inputs

_BATCHES_A_TRIAL_EPOCH, _SMALLEST_TRIAL_BATCH = 100, 16


def rate_trials(
    task: Task, stage: Stage, parts: Sequence[tuple[Tokens, Problem]], lang: str
) -> tuple[Problem, Fit]:
    """The model that chooses the rate for unmarked text, and the corpus with its inputs.

    It reads words alone: before training, no encoder or earlier component has run.
    """
    plain = task.unconfigured().stages[task.stages.index(stage)]
    settings = task.defaults
    model = SparseModel(["words"], settings.learn_rate, defaults.MAX_ROWS, settings.word_dropout)
    model.start_stage(stage.name, plain.features, parts[0][1].structure, lang)

    def fit_part(problem: Problem, objective: Objective) -> Learner:
        size = max(problem.n_units // _BATCHES_A_TRIAL_EPOCH, _SMALLEST_TRIAL_BATCH)
        schedule = Schedule.of_epochs(settings.epochs, size, defaults.DROPOUT)
        return fit_trial(Recipe(model, objective, schedule), problem, objective)

    corpus = Problem.join([with_inputs(problem, plain, tokens, model) for tokens, problem in parts])
    return corpus, fit_part
