from functools import partial

import pytest
from formats.helpers import linked, read_with

from spacy_partial.errors import InputError
from spacy_partial.formats.temporal import timeml

read, said = partial(read_with, timeml), partial(linked, "temporal")


XML = """<?xml version="1.0" encoding="ISO-8859-1"?>
<TimeML><TITLE><EVENT eid="e9">Storm</EVENT></TITLE><TEXT>
Zoë &amp; Al <EVENT eid="e1">rowed</EVENT> and <EVENT eid="e2"> sang</EVENT>.
</TEXT>
<MAKEINSTANCE eiid="ei2" eventID="e1"/><MAKEINSTANCE eiid="ei1" eventID="e2"/>
<MAKEINSTANCE eiid="ei3" eventID="e2"/><MAKEINSTANCE eiid="ei9" eventID="e9"/>
<TLINK eventInstanceID="ei2" relatedToEventInstance="ei1" relType="BEGUN_BY"/>
<TLINK eventInstanceID="ei2" relatedToEventInstance="ei7" relType="BEFORE"/>
<TLINK eventInstanceID="ei2" relatedToEventInstance="ei9" relType="BEFORE"/>
<TLINK eventInstanceID="ei1" relatedToEventInstance="ei3" relType="BEFORE"/>
<TLINK eventInstanceID="ei1" relatedToTime="t0" relType="BEFORE"/>
<SLINK eventInstanceID="ei1" subordinatedEventInstance="ei2" relType="MODAL"/>
</TimeML>
"""


@pytest.mark.parametrize(
    "content",
    [
        XML,
        "\ufeff" + XML.replace("\n", "\r\n").replace("BEGUN_BY", "begun_by"),
        XML.replace("<TimeML>", '<!DOCTYPE TimeML SYSTEM "absent.dtd"><TimeML>'),
    ],
)
def test_events_and_links(tmp_path, content):
    (doc,), notes = read(tmp_path, content)
    assert doc.text == "Zoë & Al rowed and  sang."
    assert said(doc, "event") == [("rowed", "", None), ("sang", "", None)]
    assert said(doc, "relation") == [("rowed", "INCLUDES", "sang")]
    assert said(doc, "complete") == [(doc.text, "", None)]
    assert "sample:8: sample has no event 'ei7'" in notes
    assert notes.count("left out: 1") == 5


def test_unmarked_unknown(tmp_path):
    (doc,), _ = read(tmp_path, XML, unmarked="unknown")
    assert not said(doc, "complete")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<TimeML>", '<!DOCTYPE TimeML [<!ENTITY a "b">]><TimeML>', ":2: .*defines the entity"),
        ("&amp;", "&", ":3: .*not well-formed"),
        ("</TimeML>", "", "not well-formed"),
        (XML, "", "not well-formed"),
        ("BEGUN_BY", "NEAR", ":7: The relType 'NEAR'"),
        (' relType="BEGUN_BY"', "", ":7: .*no relType"),
        ('eid="e2"', 'eid="e1"', ":3: .*names two events"),
        (XML, "<html/>", "no <TimeML>"),
    ],
)
def test_bad_input(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, XML.replace(old, new))
