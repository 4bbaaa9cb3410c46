"""Term lists whose first row or columns could be read in two ways."""

import pytest

from spacy_partial.errors import InputError
from spacy_partial.formats.base import Notes
from spacy_partial.formats.terms.lists import Layout, read_terms


def read(tmp_path, text, **layout):
    (tmp_path / "a.csv").write_text(text)
    terms = read_terms(tmp_path / "a.csv", "utf-8", Notes(), layout=Layout(**layout))
    return " ".join("/".join([term.text, *term.labels]) for term in terms)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("yawl,BOAT_TYPE\ncutter,BOAT_TYPE\n", "yawl/BOAT_TYPE cutter/BOAT_TYPE"),
        ("Tern,SHIP_NAME\nOslo,PORT\nBergen,PORT\n", "Tern/SHIP_NAME Oslo/PORT Bergen/PORT"),
        ("yawl,boat type\ncutter,boat type\n", "yawl/boat type cutter/boat type"),
        ("oar,GEAR\nship name,FIELD_TYPE\n", "oar/GEAR ship name/FIELD_TYPE"),
        ("Boat,Boat type\nyawl,SAIL\ntug,MOTOR\n", "yawl/SAIL tug/MOTOR"),
        ("ship_name,ship_type\nTern,yawl\n", "Tern/yawl"),
        ("```csv\nterm,label\noar,GEAR\n```\n", "oar/GEAR"),
    ],
)
def test_a_label_that_ends_like_a_heading(tmp_path, text, expected):
    assert read(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("text", "first_row", "expected"),
    [
        ("yawl,boat_type\noar,gear\nsail,gear\n", "term", "yawl/boat_type oar/gear sail/gear"),
        ("Tern,ship_name\noar,gear\nsail,gear\n", "term", "Tern/ship_name oar/gear sail/gear"),
        ("Wort,Art\noar,GEAR\nsail,GEAR\n", "header", "oar/GEAR sail/GEAR"),
        ("BOAT,GEAR\nyawl,oar\n,jib boom\n", "labels", "yawl/BOAT oar/GEAR jib boom/GEAR"),
        (
            "Boat,Gear\nyawl,oar\ntug,jib boom\n",
            "labels",
            "yawl/Boat oar/Gear tug/Boat jib boom/Gear",
        ),
        ("BOAT,CODE\nyawl,YL\ntug,TG\n", "labels", "yawl/BOAT YL/CODE tug/BOAT TG/CODE"),
    ],
)
def test_a_flag_settles_the_first_row(tmp_path, text, first_row, expected):
    with pytest.raises(InputError, match=f"--first-row {first_row}"):
        read(tmp_path, text)
    assert read(tmp_path, text, first_row=first_row) == expected


@pytest.mark.parametrize("separator", ",\t")
def test_rows_between_two_stray_quotation_marks(tmp_path, separator):
    text = 'term,label\n"oar,GEAR\nrope 6",GEAR\n'.replace(",", separator)
    with pytest.raises(InputError, match=r"a\.csv:2: a quotation mark"):
        read(tmp_path, text)
    assert read(tmp_path, text, quotes=False) == '"oar/GEAR rope 6"/GEAR'
