"""An encoder's files: finding them in a folder or on a model hub, and copying them."""

import hashlib
import importlib
import shutil
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from ..checksums import CHECKSUM, checksum_of_files, damaged
from ..errors import InputError
from ..files import replacing, write_text

_SMALL_FILES = ("*.json", "*.txt", "*.model")
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # the first kind that a model has
_REVISION = "revision"  # the file that says what a copy is a copy of


class Checkpoint(NamedTuple):
    """revision: a hub's commit, or a digest of a folder's files."""

    folder: Path
    revision: str

    def copy_to(self, folder: Path) -> None:
        """Quick if the copy is already there, as it is at most of training's evaluations."""
        if is_copy(folder, self.revision):
            return
        if folder.resolve() != self.folder.resolve():  # a pipeline's copy may be the --encoder
            shutil.rmtree(folder, ignore_errors=True)
            for file in _files(self.folder):
                with replacing(folder / file.name) as scratch:
                    shutil.copyfile(file, scratch)
        write_text(folder / CHECKSUM, checksum_of_files(_files(folder)))
        write_text(folder / _REVISION, self.revision)  # last, since it says that all is there


def is_copy(folder: Path, revision: str) -> bool:
    """Whether `Checkpoint.copy_to` put this revision there."""
    stamp = folder / _REVISION
    return stamp.is_file() and stamp.read_bytes() == revision.encode() and _is_model(folder)


def verify_copy(folder: Path) -> None:
    """Earlier releases wrote no checksum. A copy that lacks files is passed over later."""
    stamp = folder / CHECKSUM
    saved = stamp.read_bytes() if stamp.is_file() and _is_model(folder) else None
    if saved is not None and saved != checksum_of_files(_files(folder)).encode():
        raise damaged(f"The encoder in {folder}")


def find_checkpoint(name: str, revision: str | None = None) -> Checkpoint:
    """The folder of this name, or else the hub's model, which is downloaded only once."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        found = _from_hub(name, revision)
    elif _is_model(folder):
        found = Checkpoint(folder.resolve(), _digest(folder))
    else:
        raise InputError(
            f"{name} holds no encoder. Give a folder with config.json, the weights and the "
            "tokenizer's files, as `save_pretrained` writes them."
        )
    if revision not in (None, found.revision):
        raise InputError(
            f"The encoder in {name} has changed since this model was trained on it. Put the "
            "earlier files back, or train again."
        )
    return found


def import_from_extra(module: str) -> ModuleType:
    """A library that only the `transformers` extra installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"A pretrained encoder needs the transformers extra ({error}). Install it with "
            '`pip install "spacy_partial[transformers]"`.'
        ) from None


def _from_hub(name: str, revision: str | None) -> Checkpoint:
    hub = import_from_extra("huggingface_hub")
    try:
        config = hub.try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(config, str) and _is_model(folder := Path(config).parent):
            return Checkpoint(folder, folder.name)
        for weights in _WEIGHTS:
            wanted = {"allow_patterns": [*_SMALL_FILES, weights], "ignore_patterns": ["*/*"]}
            folder = Path(hub.snapshot_download(name, revision=revision, **wanted))
            if _is_model(folder):
                return Checkpoint(folder, folder.name)
        reason = "it lacks a tokenizer, or weights for PyTorch"
    except Exception as error:  # the hub's client passes on those of whichever HTTP library it has
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
    raise InputError(
        f"The encoder {name!r} is no folder, and could not be downloaded from the model hub "
        f"({reason}). Check the name and the connection, or download the model elsewhere and "
        "give its folder as --encoder."
    )


def _is_model(folder: Path) -> bool:
    """Given no vocabulary, `transformers` makes an empty one and says nothing."""
    has_vocabulary = any(any(folder.glob(pattern)) for pattern in _VOCABULARIES)
    return (folder / "config.json").is_file() and has_vocabulary and bool(_weights(folder))


def _weights(folder: Path) -> list[Path]:
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in _WEIGHTS)), [])


def _files(folder: Path) -> list[Path]:
    small = (file for pattern in _SMALL_FILES for file in folder.glob(pattern))
    return [*sorted(small), *_weights(folder)]


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in _files(folder):
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()
