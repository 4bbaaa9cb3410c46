import pytest
from pipeline import toy

from spacy_partial.formats import write_corpora
from spacy_partial.workflows.sweep.preparation import prepare


@pytest.fixture(scope="session")
def corpora(english, tmp_path_factory):
    """An initial set, a pool and a test set with all tasks, and with no text in common."""
    folder = tmp_path_factory.mktemp("corpora")
    stories = toy.stories(english, ["chunk", "srl", "temporal"], 45)
    docs = list({doc.text: doc for doc in stories}.values())
    sets = {"initial": docs[:1], "pool": docs[1:21], "test": docs[21:]}
    write_corpora({folder / f"{name}.spacy": own for name, own in sets.items()})
    return [folder / f"{name}.spacy" for name in sets]


@pytest.fixture(scope="session")
def study(english, corpora):
    return prepare(corpora, english, "chunk", "sspan", ["words"], 0)[0]


@pytest.fixture
def no_plots(monkeypatch):
    """Drawing takes longer than a toy sweep."""
    monkeypatch.setattr("spacy_partial.experiments.sweep.report._plot", lambda curves: b"")
