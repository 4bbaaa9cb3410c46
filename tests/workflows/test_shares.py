import pytest

from spacy_partial.errors import InputError
from spacy_partial.workflows.shares import per_cent


@pytest.mark.parametrize(
    ("text", "value"),
    [("30", 30), (" 30 % ", 30), ("0", 0), ("1", 1), ("100", 100), ("2.5", 2.5), ("0.3%", 0.3)],
)
def test_per_cent(text, value):
    assert per_cent(text, "--budget") == value


@pytest.mark.parametrize("text", ["0.3", ".3", "3e-1", "1.0"])
def test_a_fraction_is_ambiguous(text):
    with pytest.raises(InputError, match=r"--budget is .* ambiguous.*Write (30|100) "):
        per_cent(text, "--budget")


@pytest.mark.parametrize("text", ["", "half", "0,3", "-1", "101", "nan", "inf"])
def test_other_values_are_refused(text):
    with pytest.raises(InputError, match=r"--dev is .*Give a per cent"):
        per_cent(text, "--dev")
