import pytest
from formats.helpers import NLP

from spacy_partial.formats.writing import export


@pytest.fixture(autouse=True)
def one_pipeline(monkeypatch):
    """Making one takes longer than any of these exports."""
    monkeypatch.setattr(export, "corpus_pipeline", lambda lang: NLP)
