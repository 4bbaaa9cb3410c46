"""Running spaCy's commands in this process, which spares each of them the imports."""

from spacy.cli import app

import spacy_partial.cli  # noqa: F401  (it adds `spacy partial`)


def command(*words: object) -> None:
    if app(list(map(str, words)), standalone_mode=False):
        raise SystemExit(1)
