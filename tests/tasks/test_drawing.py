from xml.etree import ElementTree

from spacy import displacy
from spacy.tokens import Doc, Span

from spacy_partial import to_displacy
from spacy_partial.tasks.srl import Frame
from spacy_partial.tasks.temporal import TemporalRelation


def test_markup_in_words_and_labels_is_drawn_as_text(english):
    doc = Doc(english.vocab, ["<b>Tom</b>", "&", "ran", "<i>"])
    frame = Frame(doc[2:3], [Span(doc, 0, 2, "<u>A&0")], 1.0, [1.0])
    relation = TemporalRelation(doc[2:3], doc[3:4], "<BEFORE>", 1.0)
    shown = []
    for picture in to_displacy([frame, relation]):
        svg = ElementTree.fromstring(displacy.render(picture, manual=True, jupyter=False))
        shown.append([text.strip() for text in svg.itertext() if text.strip()])
    assert shown == [["<b>Tom</b> &", "ran", "<u>A&0"], ["ran", "<i>", "<BEFORE>"]]


def test_arcs_point_away_from_the_predicate(english):
    doc = english("Tom fed cats")
    frame = Frame(doc[1:2], [Span(doc, 0, 1, "ARG0"), Span(doc, 2, 3, "ARG1")], 1.0, [1.0, 1.0])
    assert to_displacy([frame])[0]["arcs"] == [
        {"start": 0, "end": 1, "label": "ARG0", "dir": "left"},
        {"start": 1, "end": 2, "label": "ARG1", "dir": "right"},
    ]


def test_a_predicate_without_arguments_is_drawn_alone(english):
    doc = english("Run")
    assert "Run" in displacy.render(to_displacy([Frame(doc[:], [], 1.0, [])]), manual=True)
    assert to_displacy([]) == []
