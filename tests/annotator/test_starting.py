"""Starting and resuming a folder, through the command."""

import json
import shutil
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import spacy
from annotator.folders import Site, make_folder
from annotator.harbour import news
from typer.testing import CliRunner

from spacy_partial import Annotation
from spacy_partial.annotation.origin import RAW_TOKENS
from spacy_partial.annotator.database import DATABASE
from spacy_partial.annotator.folder import locked
from spacy_partial.annotator.sources import Sources
from spacy_partial.annotator.starting import prepare
from spacy_partial.annotator.store import Store
from spacy_partial.annotator.team import Team
from spacy_partial.cli import app
from spacy_partial.formats import read_corpus

STORED = Path(__file__).parent.parent / "compatibility"


@pytest.fixture(autouse=True)
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("texts.txt").write_text("\n".join(news(12)))


def annotate(arguments, code=0):
    result = CliRunner().invoke(app, ["annotate", *arguments.split()])
    assert result.exit_code == code, result.output
    assert isinstance(result.exception, SystemExit | None)
    return result.output


def stored(read):
    with closing(Store(Path("work") / DATABASE)) as store:
        return read(store)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("work", "Start it with texts and labels"),
        ("texts.txt --labels A", "Name the work folder first"),
        ("work texts.txt", "There are no labels"),
        ("work gone.txt --labels A", "gone.txt does not exist"),
        ("work texts.txt --labels gone.txt", "gone.txt does not exist"),
        ("work texts.txt --labels A,O", "'O' is no label"),
        ("work texts.txt --labels B-PER", "Give the label alone"),
        ("work texts.txt --labels A|B", "without | in it"),
        ("work texts.txt --task relation --labels A", "Add --relations A,B"),
        ("work texts.txt --labels A --relations B", "--relations is for --task relation"),
        ("work texts.txt --labels A --host 0.0.0.0", "Add --annotators"),
        ("work texts.txt --labels A --annotators ann --overlap 0.1", "needs two people"),
        ("work texts.txt --labels A --annotators ann,bo --overlap 10", "from 0 to 1"),
        ("work texts.txt --labels A --annotators ann,Ann", "differ only in case"),
        ("work texts.txt --task parse", "Unknown task"),
        ("work texts.txt --task segment --labels A", "Words have no labels"),
        ("work texts.txt --task temporal --labels SOON", "No table has the relations SOON"),
    ],
)
def test_a_bad_start_says_why_and_leaves_no_folder(arguments, message):
    assert message in annotate(f"{arguments} --no-serve", 1)
    assert not Path("work").exists()


def test_labels_as_they_are_typed():
    assert "Labels: A, B, C." in annotate("work texts.txt --labels A;B,C, --no-serve")
    Path("tags.txt").write_text("NN\n,\n;\n")
    assert "Labels: NN, ,, ;." in annotate("t texts.txt --task tag --labels tags.txt --no-serve")
    Path("labels.csv").write_text("PER,a person\nLOC,a place\n")
    assert "one on each line" in annotate("work --labels labels.csv --no-serve", 1)


def test_another_corpus_in_the_folder_is_not_overwritten():
    Path("train.spacy").write_text("dear")
    assert "would be lost" in annotate(". texts.txt --labels A --no-serve", 1)
    assert Path("train.spacy").read_text() == "dear"


def test_a_port_in_use_a_folder_in_use_and_a_missing_extra(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert f"Port {port} is in use" in annotate(f"work texts.txt --labels A --port {port}", 1)
    with locked(Path("work")):
        assert "is using work" in annotate("work texts.txt --labels A --port 0", 1)
    monkeypatch.setattr("spacy_partial.annotator.serving.find_spec", lambda name: None)
    assert "spacy_partial[annotate]" in annotate("work texts.txt --labels A --port 0", 1)


def test_the_first_command_resumes_and_more_texts_and_labels_are_added():
    Path("labels.txt").write_bytes(b"\xef\xbb\xbfB\r\n\r\n A \r\n")
    assert "Added 12 passages" in annotate("work texts.txt --labels labels.txt --no-serve")
    held_out = stored(Store.held_out)
    assert "Added" not in annotate("work texts.txt --labels labels.txt --no-serve")
    Path("more.csv").write_text("id,body\n" + "".join(f'1,"{line}"\n' for line in news(15) * 2))
    assert "Added 3 passages" in annotate("work more.csv --column body --labels C,A --no-serve")
    assert stored(lambda store: store.label_sets) == {"ner": ["B", "A", "C"]}
    assert stored(Store.held_out) == held_out
    assert "has --task ner" in annotate("work --task tag --no-serve", 1)


def test_a_long_document_is_cut_and_keeps_its_marks(tmp_path):
    text = " ".join(news(30))
    start = text.rindex("Petrel")
    line = {"text": text, "ner": [[start, start + 6, "SHIP"]], "meta": {"id": "log"}}
    make_folder(tmp_path, [line])
    annotate("work --no-serve")
    assert "".join(stored(lambda store: [p.text for _, p in store.passages()])) == text
    [doc] = read_corpus(Path("work/train.spacy"), spacy.blank("en"))
    [mark] = Annotation(doc, "ner").marks
    meta = doc.user_data["meta"]
    assert (meta["id"], meta["offset"] + mark.start, mark.labels) == ("log", start, ("SHIP",))
    assert len(doc) < 60


def test_marks_that_contradict_each_other_are_refused_at_the_start():
    lines = [{"text": "Port Selden", "ner": [mark]} for mark in ([0, 11, "A"], [0, 4, "A"])]
    Path("texts.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert "no valid structure agrees" in annotate("work texts.jsonl --no-serve", 1)


def test_a_later_or_damaged_database_is_refused():
    annotate("work texts.txt --labels A --no-serve")
    stored(lambda store: store.db.execute("PRAGMA user_version = 4"))
    assert "Upgrade spacy_partial" in annotate("work --no-serve", 1)
    path, size = Path("work", DATABASE), 4096
    whole = bytearray(path.read_bytes())
    whole[63] = 3  # the version
    zeroed = [whole[:k] + bytes(size) + whole[k + size :] for k in range(0, len(whole), size)]
    path.unlink()
    with closing(sqlite3.connect(path)) as foreign:
        foreign.execute("CREATE TABLE settings (name, value)")
    for damaged in [path.read_bytes(), b"not a database at all", whole[: 5 * size], *zeroed]:
        path.write_bytes(damaged)
        assert "cannot be opened as annotations" in annotate("work texts.txt --no-serve", 1)
        assert path.read_bytes() == damaged


def test_links_stay_until_they_are_revoked():
    annotate("work texts.txt --labels A --annotators ann,bo --no-serve")
    before = stored(lambda store: Team(store).links)
    with locked(Path("work")):
        assert "It has: ann, bo." in annotate("work --revoke cy", 1)
        annotate("work --revoke bo")
    annotate("work --annotators ann,bo,cy --no-serve")
    after = stored(lambda store: Team(store).links)
    assert [after[name] == before.get(name) for name in after] == [True, False, False]


@pytest.mark.parametrize("name", ["pool.txt", "pool.csv", "pool.jsonl"])
def test_a_large_pool_is_the_same_when_most_of_it_is_cut_later(name, monkeypatch):
    monkeypatch.setattr("spacy_partial.annotator.texts._LARGE", 0)
    monkeypatch.setattr("spacy_partial.annotator.texts._AT_ONCE", 1_000)
    texts = [*news(60), news(1)[0], " ".join(news(20, seed=1))]
    records = [json.dumps({"text": text, "id": k}) for k, text in enumerate(texts)]
    rows = ["text,id", *(f'"{text}",{k}' for k, text in enumerate(texts))]
    Path(name).write_text("\n".join({"txt": texts, "csv": rows, "jsonl": records}[name[5:]]))
    pools = []
    for folder, in_haste in [(Path("now"), False), (Path("later"), True)]:
        prepare(folder, Sources([Path(name)], labels="A"), in_haste)
        site = Site(folder)
        site.api.start()
        assert (len(site.store.texts()) < 60, len(site.cards())) == (in_haste, 1)
        site.trainer.work()
        passages = (p for _, p in site.store.passages() if p.text != texts[0])
        pools.append(sorted((*p[:3], {**p.meta, RAW_TOKENS: True}) for p in passages))
        assert site.store.texts().count(texts[0]) == 1
    assert pools[0] == pools[1]


@pytest.mark.parametrize("version", [1, 2])
def test_a_folder_of_an_earlier_release_resumes(version):
    kept = STORED / f"annotate-v{version}"
    Path("work").mkdir()
    shutil.copy(kept / "config.cfg", "work")
    with closing(sqlite3.connect(f"work/{DATABASE}")) as db:
        db.executescript((kept / "annotations.sql").read_text("utf-8"))
        n_answers = db.execute("SELECT count(*) FROM answers").fetchone()[0]
    site = Site(Path("work"))
    history = site.call("history", count=99)["answers"]
    assert len([site.call("open", key=answer["key"]) for answer in history]) == n_answers
    [card] = site.cards()
    site.call("answer", question=card["question"], verdict="skip")
    site.trainer.work()
    found = {
        name: {
            doc.text: [mark.describe(doc.text) for mark in Annotation(doc, "ner").marks]
            for doc in read_corpus(Path("work", f"{name}.spacy"), spacy.blank("en"))
        }
        for name in ("train", "dev")
    }
    assert found == json.loads((kept / "expected.json").read_text("utf-8"))
    assert len(site.call("status")["scores"]["points"]) == 2


def test_text_with_no_full_stops_is_cut_at_line_ends(tmp_path):
    text = "\n".join(line.rstrip(".") for line in news(60))
    make_folder(tmp_path, [{"text": text}], labels="A")
    passages = stored(lambda store: [passage for _, passage in store.passages()])
    assert "".join(passage.text for passage in passages) == text
    assert max(len(passage.tokens) for passage in passages) <= 300
    assert all(passage.text.endswith("\n") for passage in passages[:-1])


def test_one_encoding_is_not_applied_to_the_texts_and_to_a_list():
    Path("texts.txt").write_text("Zoë sailed to Málaga", encoding="utf-8")
    Path("terms.txt").write_text("Málaga\tPORT", encoding="cp1252")
    terms = "--terms terms.txt --encoding cp1252 --no-serve"
    assert "would apply to the texts and --terms" in annotate(f"work texts.txt {terms}", 1)
    annotate("work texts.txt --labels PORT --no-serve")
    annotate(f"work {terms}")
    assert stored(Store.texts) == ["Zoë sailed to Málaga"]
    assert stored(lambda store: store.setting("terms"))[0][0] == "Málaga"


def test_each_file_has_its_own_format_and_a_missing_tokenizer_is_no_obstacle():
    Path("a.txt").write_text("港を出た", encoding="utf-8")
    Path("b.csv").write_text("id,text\n1,船が来た", encoding="utf-8")
    Path("c.jsonl").write_text(json.dumps({"text": "東京へ", "ner": [[0, 2, "PORT"]]}))
    assert "1 of them is held out" in annotate("work a.txt b.csv c.jsonl --lang ja --no-serve")
    assert stored(Store.texts) == ["港を出た", "船が来た", "東京へ"]


def test_a_stored_folder_of_a_team_with_relations_opens_whole():
    kept = STORED / "annotate-v3"
    Path("work").mkdir()
    with closing(sqlite3.connect(f"work/{DATABASE}")) as db:
        db.executescript((kept / "annotations.sql").read_text("utf-8"))
    annotate("work --no-serve")
    site, expected = Site(Path("work")), json.loads((kept / "expected.json").read_text("utf-8"))
    history = site.call("history", count=99, me="bo")
    assert [[answer["by"], answer["state"]] for answer in history["answers"]] == expected["answers"]
    assert [draft["number"] for draft in history["drafts"]] == expected["drafts"]
    assert site.call("team")["pairs"] == expected["pairs"]
    docs = read_corpus(Path("work/train.spacy"), spacy.blank("en"))
    for task, marks in expected["marks"].items():
        assert [m.describe(doc.text) for doc in docs for m in Annotation(doc, task).marks] == marks
