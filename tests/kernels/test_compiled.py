import subprocess
import sys

import spacy
from pipeline import toy

_PROGRAM = """
import sys, numpy, spacy
doc = spacy.load(sys.argv[1])(sys.argv[2])
print([span.text for span in doc.spans["chunks"]])
print([name for name in ("scipy.linalg", "numba.np.arraymath") if name in sys.modules])

from spacy_partial.kernels.compiled import kernel
print(kernel(lambda values: values[1] + 1)(numpy.array([1, 3, 2])))
"""


def test_a_model_answers_without_the_compiler_which_still_works_afterwards(chunker, tmp_path):
    chunker.to_disk(tmp_path / "model")
    doc = spacy.load(tmp_path / "model")(toy.TEXT)  # which fills numba's cache
    (tmp_path / "program.py").write_text(_PROGRAM)
    command = [sys.executable, tmp_path / "program.py", tmp_path / "model", toy.TEXT]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert lines == [str([span.text for span in doc.spans["chunks"]]), "[]", "4"]
