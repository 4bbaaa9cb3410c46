"""Pipelines trained once on the toy corpus. A test that changes one works on a copy."""

import pytest
import spacy
from pipeline.toy import stories, trained

from spacy_partial.formats import write_corpora
from spacy_partial.workflows.sweep.preparation import prepare


@pytest.fixture(scope="session", autouse=True)
def _scratch_store(tmp_path_factory):
    """Tests neither read the user's stored vectors nor add to them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPACY_PARTIAL_CACHE", str(tmp_path_factory.mktemp("store")))
        patch.delenv("SPACY_PARTIAL_CACHE_GB", raising=False)
        yield


@pytest.fixture(scope="session")
def english():
    return spacy.blank("en")


@pytest.fixture(scope="session")
def chunker():
    return trained("partial_chunker", lambda nlp: stories(nlp, ["chunk"], known=0.6))


@pytest.fixture(scope="session")
def labeller():
    return trained("partial_srl", lambda nlp: stories(nlp, ["srl"], known=0.6))


@pytest.fixture(scope="session")
def orderer():
    return trained("partial_temporal", lambda nlp: stories(nlp, ["temporal"], 150, known=0.6))


@pytest.fixture(scope="session")
def corpora(english, tmp_path_factory):
    """An initial set, a pool and a test set with all tasks, and with no text in common."""
    folder = tmp_path_factory.mktemp("corpora")
    written = stories(english, ["chunk", "srl", "temporal"], 45)
    docs = list({doc.text: doc for doc in written}.values())
    sets = {"initial": docs[:1], "pool": docs[1:21], "test": docs[21:]}
    write_corpora({folder / f"{name}.spacy": part for name, part in sets.items()})
    return [folder / f"{name}.spacy" for name in sets]


@pytest.fixture(scope="session")
def study(english, corpora):
    return prepare(corpora, english, "chunk", "sspan", ["words"], 0)[0]


@pytest.fixture
def no_plots(monkeypatch):
    """Drawing takes longer than a toy sweep."""
    monkeypatch.setattr("spacy_partial.workflows.sweep.grid._plot", lambda curves: b"")
