"""The `spacy partial` commands. Every spaCy command imports this, so each imports its work late."""

import typer
from spacy.cli import app as spacy_app

from ..errors import exiting_plainly
from . import (
    annotating,
    combining,
    corpora,
    information,
    predicting,
    questions,
    reviewing,
    studies,
    training,
)
from .failures import print_input_errors_plainly

app = typer.Typer(
    help="Train spaCy components on texts that are only partly annotated.", no_args_is_help=True
)
for module in (
    corpora,
    combining,
    training,
    reviewing,
    predicting,
    questions,
    annotating,
    information,
    studies,
):
    for command in module.COMMANDS:
        # Without short_help, the list of commands cuts each sentence off.
        register = app.command(no_args_is_help=True, short_help=command.__doc__)
        register(exiting_plainly()(command))
spacy_app.add_typer(app, name="partial")
print_input_errors_plainly()
