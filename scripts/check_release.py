"""Build the last commit's sdist and wheel into dist/, and use them as a user would.

The wheel, and then a git URL, go into a bare environment outside the checkout. Each converts,
trains and predicts there. Last, a pipeline from `spacy package` is shipped as the manual says: as
a folder of wheels, which a second bare environment installs with no index.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PREDICT = """
import sys, spacy
doc = spacy.load(sys.argv[1])("The old ferry will leave the harbour.")
assert "the harbour" in [chunk.text for chunk in doc.spans["chunks"]], doc.spans
"""


def run(folder: Path, *words: object) -> None:
    print("+", " ".join(str(word).strip().split("\n")[0] for word in words), flush=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        list(map(str, words)), cwd=folder, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def build(clone: Path) -> Path:
    """`build` makes the wheel from the sdist, so this checks both."""
    run(ROOT, "git", "clone", ROOT, clone)
    files = [*clone.glob("spacy_partial/**/*.*"), *clone.glob("configs/*.cfg")]
    run(clone, sys.executable, "-m", "build")
    [wheel] = clone.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = tuple(archive.namelist())
    wanted = (file.relative_to(clone).as_posix() for file in files)
    if missing := [path for path in wanted if not any(name.endswith(path) for name in packed)]:
        sys.exit(f"The wheel lacks {', '.join(missing)}.")
    if unwanted := [name for name in packed if not name.startswith("spacy_partial")]:
        sys.exit(f"The wheel holds more than the package: {', '.join(unwanted)}.")
    return wheel


def use(python: Path, folder: Path) -> None:
    folder.mkdir()
    spacy = (folder, python, "-m", "spacy")
    sample = shutil.copy(ROOT / "assets/sample/train.conll", folder)
    run(*spacy, "partial", "convert", sample, "--output=all.spacy", "--task=chunk")
    run(*spacy, "partial", "split", "all.spacy", "--output=.")
    run(*spacy, "partial", "config", "config.cfg", "--task=chunk")
    run(*spacy, "train", "config.cfg", "--paths.train=train.spacy", "--paths.dev=dev.spacy", "-o.")
    run(folder, python, "-c", PREDICT, "model-best")


def bare_python(folder: Path) -> Path:
    venv.create(folder, with_pip=True)
    return folder / ("Scripts" if os.name == "nt" else "bin") / "python"


def ship(python: Path, scratch: Path, pipeline: Path) -> None:
    run(scratch, python, "-m", "spacy", "package", pipeline, ".", "--name=ferry", "--build=none")
    [package] = scratch.glob("en_ferry*")
    run(scratch, python, "-m", "pip", "wheel", "./clone", package, "--wheel-dir=wheels")
    target = bare_python(scratch / "target")
    # Isolated, pip also ignores any folders of wheels that the user's settings name.
    offline = ("--isolated", "--no-index", "--find-links=wheels")
    run(scratch, target, "-m", "pip", "install", *offline, "en_ferry")
    run(scratch / "use-0", target, "-c", PREDICT, "en_ferry")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        wheel = build(scratch / "clone")
        python = bare_python(scratch / "bare")
        pip = (scratch, python, "-m", "pip")
        for number, source in enumerate([wheel, f"git+{(scratch / 'clone').as_uri()}"]):
            run(*pip, "uninstall", "--yes", "spacy_partial")
            run(*pip, "install", source)
            use(python, scratch / f"use-{number}")
        ship(python, scratch, scratch / "use-1/model-best")
        shutil.copytree(wheel.parent, ROOT / "dist", dirs_exist_ok=True)
    print("The release works. Its files are in dist/.")


if __name__ == "__main__":
    main()
