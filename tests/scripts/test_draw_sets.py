import pytest
from pipeline import toy

from spacy_partial import Annotation
from spacy_partial.formats import read_corpus, write_corpora


@pytest.fixture
def docs(english, tmp_path):
    docs = toy.stories(english, ["srl"], 20)
    for number, doc in enumerate(docs):
        doc.user_data["meta"] = {"id": f"d{number}"}
    write_corpora({tmp_path / "all.spacy": docs * 2})
    return docs


@pytest.fixture
def draw(script, docs, english, tmp_path):
    def run(options):
        script("draw_sets", "all.spacy", "sets", *options.split())
        return {path.stem: read_corpus(path, english) for path in (tmp_path / "sets").iterdir()}

    return run


def test_each_text_goes_to_one_set(draw, docs):
    sets = draw("--documents 3 10")
    assert (len(sets["initial"]), len(sets["pool"])) == (3, 10)
    drawn = [doc.text for part in sets.values() for doc in part]
    assert sorted(drawn) == sorted({doc.text for doc in docs})


def test_tokens_fill_a_set_as_far_as_they_fit(draw):
    sets = draw("--tokens 40 100")
    for name, room in [("initial", 40), ("pool", 100)]:
        assert 0 <= room - sum(map(len, sets[name])) < min(map(len, sets["rest"]))


def test_large_frames(draw):
    sets = draw("--documents 3 3 --large 3")
    roles = [m for doc in sets["large-frames"] for m in Annotation(doc, "srl").marks]
    assert len(roles) == 3 * sum(doc.text.count("today") for doc in sets["rest"]) > 0


def test_listed_documents_are_the_initial_set(draw, tmp_path):
    (tmp_path / "ids.txt").write_text("d1\te1\n \nd4\n")
    sets = draw("--listed ids.txt")
    assert {doc.user_data["meta"]["id"] for doc in sets["initial"]} == {"d1", "d4"}
    assert len(sets["pool"]) == 36


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--documents 50 5", "fits the pool set of size 5"),
        ("--listed ids.txt", "names none of the documents"),
        ("--listed lost.txt", "Check the path"),
    ],
)
def test_refusals(draw, tmp_path, capsys, options, message):
    (tmp_path / "ids.txt").write_text("unknown\n")
    with pytest.raises(SystemExit, match="1"):
        draw(options)
    assert message in capsys.readouterr().err
