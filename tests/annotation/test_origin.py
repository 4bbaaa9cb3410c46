import json

import pytest
from spacy.tokens import DocBin

from spacy_partial.annotation.origin import origin_of
from spacy_partial.formats import read_corpus, write_corpora


@pytest.mark.parametrize("name", ["copy.spacy", "copy.jsonl"])
def test_the_origin_is_never_saved(english, tmp_path, name):
    record = {"text": "Gulls circled", "chunk": [[0, 5, "NP"]], "meta": {"page": 3}}
    (tmp_path / "private.jsonl").write_text(json.dumps(record))
    [doc] = read_corpus(tmp_path / "private.jsonl", english)
    assert write_corpora({tmp_path / name: [doc]}) == []
    assert "private.jsonl" in origin_of(doc)
    if name.endswith(".spacy"):
        [saved] = DocBin().from_disk(tmp_path / name).get_docs(english.vocab)
        assert list(saved.user_data) == ["meta"]
    else:
        assert "private" not in (tmp_path / name).read_text()
    [again] = read_corpus(tmp_path / name, english)
    assert name in origin_of(again)
