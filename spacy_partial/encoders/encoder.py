"""A pretrained encoder that reads each passage once, and then finds its vectors in the store."""

import hashlib
import json
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..progress import progress
from .checkpoint import Checkpoint, find_checkpoint, is_copy
from .device import torch_device
from .network import Passage, load_network
from .store import SIZE_VARIABLE, Store

# Of the way from words to vectors. Stored vectors and trained layers hold for one version only.
VERSION = 1
_STORED_TYPE = np.dtype("<f2")
_PASSAGES_A_READ = 2000


def default_encoder(lang: str) -> str:
    """The name of a base-size model that knows the language."""
    return "FacebookAI/roberta-base" if lang == "en" else "FacebookAI/xlm-roberta-base"


class Encoder:
    """`name` is a folder, or a model on the Hugging Face hub. Nothing is looked for until vectors
    are asked for, and the weights are loaded only if the store lacks some.

    revision: the one that a trained model needs. None takes whichever `name` has.
    copy: a folder where `save` may have put that revision.
    """

    def __init__(self, name: str, revision: str | None = None, copy: Path | None = None) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"The encoder is {name!r}. Give a hub's model, or a folder.")
        self.name, self._revision, self._folder = name, revision, copy
        self._checkpoint: Checkpoint | None = None

    @property
    def revision(self) -> str:
        """A hub's commit, or a digest of a folder's files."""
        return self._revision or self._find().revision

    @property
    def width(self) -> int:
        """The length of a word's vector."""
        return self.vectors([("width",)]).shape[1]

    def vectors(self, passages: Sequence[Sequence[str]]) -> np.ndarray:
        """float16 (n_words, width), with the passages end to end. Each is read on its own."""
        wanted = [tuple(words) for words in passages if len(words)]
        if not wanted:
            return np.empty((0, self.width), dtype=np.float16)
        store, keys = Store.from_environment(), {words: self._key(words) for words in wanted}
        found = store.read(keys.values())
        for entries in self._encode([words for words in keys if keys[words] not in found], store):
            found |= entries
        values = np.frombuffer(b"".join(found[keys[words]] for words in wanted), _STORED_TYPE)
        return values.reshape(sum(map(len, wanted)), -1)

    def fill_store(self, passages: Sequence[Sequence[str]]) -> None:
        """Encode the passages that the store lacks, and keep none of them in memory."""
        store, distinct = Store.from_environment(), list(dict.fromkeys(map(tuple, passages)))
        size = sum(map(len, distinct)) * self.width * _STORED_TYPE.itemsize
        if size > store.max_bytes:
            logging.getLogger("spacy").warning(
                "This text's vectors take %.2g GB, more than the store may hold, so each epoch "
                "will encode it again. Set %s to a larger number.",
                size / 1e9,
                SIZE_VARIABLE,
            )
            return
        missing = []
        for start in range(0, len(distinct), _PASSAGES_A_READ):
            keys = {words: self._key(words) for words in distinct[start : start + _PASSAGES_A_READ]}
            found = store.read(keys.values())
            missing += [words for words in keys if keys[words] not in found]
        for _ in self._encode(missing, store):
            pass

    def save(self, folder: Path) -> None:
        """Copy the files, so that `Encoder(name, revision, folder)` runs with no network."""
        self._find().copy_to(folder)

    def _encode(self, passages: list[Passage], store: Store) -> Iterator[dict[bytes, bytes]]:
        """Each batch's entries. They are stored at once, so an interrupted run keeps its work."""
        if not passages:
            return
        network = load_network(*self._find(), torch_device())
        batches = network.batches(passages)
        for batch in progress(batches, "Batches of text encoded", len(batches)):
            values = (rows.astype(_STORED_TYPE).tobytes() for rows in network.encode(batch))
            store.write(entries := dict(zip(map(self._key, batch), values)))
            yield entries

    def _find(self) -> Checkpoint:
        if not self._checkpoint or not self._checkpoint.folder.is_dir():
            if self._folder and self._revision and is_copy(self._folder, self._revision):
                self._checkpoint = Checkpoint(self._folder, self._revision)
            else:
                self._checkpoint = find_checkpoint(self.name, self._revision)
            self._revision = self._checkpoint.revision
        return self._checkpoint

    def _key(self, words: Passage) -> bytes:
        described = json.dumps([VERSION, self.revision, words])
        return hashlib.blake2b(described.encode(), digest_size=16).digest()
