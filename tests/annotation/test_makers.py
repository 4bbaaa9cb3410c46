import copy
import pickle

import pytest
from spacy.tokens import DocBin

from spacy_partial import Annotation, InputError, Mark
from spacy_partial.annotation.marks import Firm
from spacy_partial.formats import read_corpus, write_corpora

PLAIN = Mark("span", 0, 3, ("PER",))


def test_a_name_tells_marks_apart_and_they_still_unpack_into_eight():
    ann = Mark("span", 0, 3, ("PER",), by="ann")
    assert tuple(ann) == tuple(PLAIN) == PLAIN
    assert len({PLAIN, ann, ann._replace(by="bob"), PLAIN._replace(by="ann")}) == 3
    assert ann != PLAIN != ann
    assert ann._replace(by=None) == PLAIN
    for same in (pickle.loads(pickle.dumps(ann)), copy.deepcopy(ann), ann.shifted(2).shifted(-2)):
        assert (same, same.by) == (ann, "ann")


def test_a_review_that_confirms_a_mark_is_kept_beside_it(english):
    ours = Annotation(english("Ada ran"), "ner").add([PLAIN])
    ours.merge(Annotation(english("Ada ran"), "ner").add([PLAIN.as_answer("review")]))
    assert [mark.chosen for mark in ours.marks] == [None, "review"]


@pytest.mark.parametrize("suffix", [".spacy", ".jsonl"])
def test_files_keep_names_and_whether_a_probability_counts(english, tmp_path, suffix):
    doc, path = english("Ada ran"), tmp_path / f"a{suffix}"
    Annotation(doc, "ner", "model", by="llm").span(doc[0], "PER").complete()
    Annotation(doc, "ner").add(PLAIN._replace(probability=p) for p in (0.7, Firm(0.7)))
    write_corpora({path: [doc]})
    marks = Annotation(read_corpus(path, english)[0], "ner").marks
    assert marks == Annotation(doc, "ner").marks
    assert [(m.by, m.is_unsure) for m in marks] == [("llm", False)] * 2 + [
        (None, True),
        (None, False),
    ]


def test_only_marks_that_need_version_3_are_stored_in_it(english):
    doc = english("Ada ran")
    Annotation(doc, "ner").add(
        [PLAIN, PLAIN._replace(probability=Firm(0.5)), PLAIN._replace(by="a")]
    )
    [doc] = DocBin(docs=[doc]).get_docs(english.vocab)
    assert [span.kb_id_[:7] for span in doc.spans["partial_ner"]] == ['{"v": 1'] * 2 + ['{"v": 3']


@pytest.mark.parametrize("name", ["", " ", "a\nb", 3])
def test_a_bad_name_is_refused(english, name):
    with pytest.raises(InputError, match="cannot name an annotator"):
        Annotation(english("Ada"), "ner", by=name)
