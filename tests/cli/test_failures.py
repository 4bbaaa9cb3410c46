import io
import sys

import pytest

from spacy_partial.cli.failures import print_input_errors_plainly
from spacy_partial.errors import InputError, exiting_plainly


@exiting_plainly()
def fail(error):
    raise error


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (InputError("Fix it."), "Error: Fix it.\n"),
        (PermissionError(13, "Denied", "a.spacy"), "'a.spacy'. Check the path"),
    ],
)
def test_what_users_can_fix_ends_with_a_message(capsys, error, message):
    with pytest.raises(SystemExit) as raised:
        fail(error)
    assert raised.value.code == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("kind", [ValueError, BrokenPipeError])
def test_other_errors_pass(kind):
    with pytest.raises(kind):
        fail(kind())


def test_output_in_a_legacy_code_page_is_escaped(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252", newline=""))
    exiting_plainly()(print)("Zürich 猫", flush=True)
    assert sys.stdout.buffer.getvalue() == b"Z\xfcrich \\u732b\n"


def test_spacy_commands_print_only_input_errors_plainly(capsys, monkeypatch):
    passed_on = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, *_: passed_on.append(kind))
    print_input_errors_plainly()
    for error in (InputError("Fix it."), KeyError("bug")):
        sys.excepthook(type(error), error, None)
    assert (capsys.readouterr().err, passed_on) == ("Error: Fix it.\n", [KeyError])
