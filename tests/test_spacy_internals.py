"""Each test fails if spaCy or srsly changes what we rely on, or no longer needs the workaround."""

import ast
import zlib
from pathlib import Path
from random import Random

import pytest
import spacy
import srsly
from spacy.language import Language
from spacy.tokens import Doc, DocBin, Span, SpanGroup, Token
from thinc.api import Model

import spacy_partial
from spacy_partial import spacy_internals as internals


@pytest.fixture
def docs(english):
    docs = [english(f"The ferry {k} left at dawn.") for k in range(9)]
    for k, doc in enumerate(docs):
        doc.spans["s"] = [Span(doc, 1, 3, "A", kb_id="a"), Span(doc, 5, 6, "B", kb_id="b")]
        doc.cats, doc.user_data["k"], doc[1].tag_ = {"sea": k}, k, "N"
    return docs


def contents(docs):
    return [(doc.to_json(), doc.user_data) for doc in docs]


@Language.component("test_new_doc")
def new_doc(doc):
    new = Doc(doc.vocab, words=[doc.text])
    if doc.text == "copied":
        internals.copy_context(doc, new)
    return new


def test_a_new_doc_has_the_context_only_if_it_is_copied():
    nlp = spacy.blank("en")
    nlp.add_pipe("test_new_doc")
    results = nlp.pipe([("copied", 1), ("lost", 2)], as_tuples=True)
    assert [context for _, context in results] == [1, None]


def test_a_group_copies_a_span_whose_fields_were_set(docs):
    doc, strings = docs[0], docs[0].vocab.strings
    group = SpanGroup(doc)
    internals.add_spans(group, [1, 5], [3, 6], [4, 20], [11, 24], [strings["A"], strings["B"]])
    expected = SpanGroup(doc, spans=[Span(doc, 1, 3, "A"), Span(doc, 5, 6, "B")])
    assert group.to_bytes() == expected.to_bytes()


def test_spans_past_the_last_token_can_be_read_only_from_bytes(docs):
    doc, strings = docs[0], docs[0].vocab.strings
    fields = [(4, 11, strings["A"], strings["a"]), (20, 24, strings["B"], strings["b"])]
    assert internals.span_fields(doc.spans["s"]) == fields
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:4])
    with pytest.raises(IndexError):
        list(doc.spans["s"])
    assert internals.span_fields(doc.spans["s"]) == fields


@pytest.mark.parametrize("registry", [srsly.msgpack_encoders, srsly.msgpack_decoders])
def test_srsly_scans_the_entry_points_at_each_call_unless_its_hooks_are_fixed(
    registry, docs, monkeypatch
):
    scans = []
    monkeypatch.setattr(registry, "get_entry_points", lambda: scans.append(1) or {})

    def round_trip():
        data = DocBin(docs=docs, store_user_data=True).to_bytes()
        assert contents(DocBin().from_bytes(data).get_docs(docs[0].vocab)) == contents(docs)

    with internals.fixed_msgpack_hooks():
        round_trip()
    assert len(scans) == 1
    round_trip()
    assert len(scans) > len(docs)


def test_docs_are_the_same_without_the_unused_attributes(docs):
    doc_bin = DocBin(docs=docs, store_user_data=True)
    internals.drop_unused_attributes(doc_bin)
    assert len(doc_bin.attrs) < len(DocBin().attrs)
    assert contents(doc_bin.get_docs(docs[0].vocab)) == contents(docs)


def test_a_docbin_has_the_fields_that_we_know(docs):
    saved = srsly.msgpack_loads(zlib.decompress(DocBin(docs=docs, store_user_data=True).to_bytes()))
    assert saved.pop("version") == "0.1"
    assert {*saved} == {"attrs", "lengths", "strings", *internals._BINARY, *internals._BY_DOCUMENT}


def test_a_docbin_has_no_new_method_that_might_read_a_part():
    methods = {name for name in dir(DocBin) if not name.startswith("_")}
    assert methods == {"add", "merge", "get_docs", "to_bytes", "from_bytes", "to_disk", "from_disk"}


@pytest.mark.parametrize("user_data", [True, False])
def test_the_parts_of_a_docbin_hold_what_spacy_reads(user_data, docs, tmp_path):
    DocBin(docs=docs, store_user_data=user_data).to_disk(path := tmp_path / "a.spacy")
    whole = contents(DocBin().from_disk(path).get_docs(spacy.Vocab()))
    parts = dict(internals.docbin_parts(path, vocab := spacy.Vocab(), 20, Random(0)))
    assert sorted(parts) == [0, 3, 6]
    assert contents(doc for k in sorted(parts) for doc in parts[k].get_docs(vocab)) == whole


def test_no_other_module_touches_what_is_private_to_spacy():
    """By name, so an attribute of ours may not share its name with a private one of theirs."""
    nlp = spacy.blank("en")
    theirs = [Doc, DocBin, Span, SpanGroup, Token, Model, nlp, nlp.vocab, nlp.tokenizer]
    private = {name for each in theirs for name in dir(each) if name[0] == "_" != name[-1]}
    assert not [
        f"{path.name}:{node.lineno} {node.attr}"
        for path in Path(spacy_partial.__file__).parent.rglob("*.py")
        if path.name != "spacy_internals.py"
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute)
        and node.attr in private
        and ast.unparse(node.value) != "self"
    ]


def weak_holders(source):
    """The lines that make a weak container which lives as long as the module or a class."""

    def outside_functions(node):
        yield node
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            for child in ast.iter_child_nodes(node):
                yield from outside_functions(child)

    calls = (node for node in outside_functions(ast.parse(source)) if isinstance(node, ast.Call))
    return [call.lineno for call in calls if "Weak" in ast.unparse(call.func)]


def test_no_module_holds_a_weak_dictionary():
    planted = "a = WeakKeyDictionary()\nclass B:\n  b = weakref.WeakSet()\n  def c(): WeakSet()"
    assert weak_holders(planted) == [1, 3]
    paths = Path(spacy_partial.__file__).parent.rglob("*.py")
    assert not [path.name for path in paths if weak_holders(path.read_text("utf-8"))]
