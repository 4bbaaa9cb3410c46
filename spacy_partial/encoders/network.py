"""Running a pretrained transformer: from the words of passages to a vector for each word."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from .checkpoint import import_from_extra

Passage = tuple[str, ...]

# The layers that are averaged, as shares of the depth. The last ones serve pretraining's own task.
_FIRST_LAYER, _LAST_LAYER = 1 / 4, 3 / 4
_WINDOW = 256  # pieces; a quarter of them are in the next window too
_PIECES_ON_A_CPU, _PIECES_ON_A_GPU = 1024, 16_384  # in one batch


class Window(NamedTuple):
    """words: for each piece, the index of its word in the passage, or -1 for a special piece."""

    passage: int
    pieces: list[int]
    words: list[int]


class Network:
    """A tokenizer and the layers of a transformer, up to the last one that is read.

    It computes in float32 whatever the checkpoint holds. Most CPUs only emulate half precision,
    and int8 makes a passage's vectors depend on the others in its batch.
    """

    def __init__(self, folder: Path, device: str) -> None:
        self._torch, transformers = import_from_extra("torch"), import_from_extra("transformers")
        try:
            with _quietly(transformers.logging):
                self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                    folder, add_prefix_space=True
                )
                model = transformers.AutoModel.from_pretrained(folder, dtype=self._torch.float32)
        except Exception as error:  # each of the formats has errors of its own
            reason = str(error).strip().partition("\n")[0]
            raise InputError(
                f"The encoder in {folder} cannot be loaded ({reason}). If its files are damaged, "
                "delete them and fetch them again."
            ) from None
        if model.config.is_encoder_decoder or not self._tokenizer.is_fast:
            raise InputError(
                f"The model in {folder} has a decoder, or no fast tokenizer. Give an encoder of "
                "the BERT family, such as FacebookAI/roberta-base."
            )
        depth = model.config.num_hidden_layers
        self._layers = slice(math.ceil(_FIRST_LAYER * depth), math.ceil(_LAST_LAYER * depth) + 1)
        self._drop_layers(model, depth, self._layers.stop - 1)
        self._model, self._device = model.eval().to(device), device
        self._width = model.config.hidden_size
        # RoBERTa keeps two of its positions for padding.
        positions = getattr(model.config, "max_position_embeddings", _WINDOW + 2)
        self._window = min(_WINDOW, positions - 2)
        self._batch_pieces = _PIECES_ON_A_CPU if device == "cpu" else _PIECES_ON_A_GPU
        self._lock = threading.Lock()  # a tokenizer changes its settings at each call

    def batches(self, passages: Sequence[Passage]) -> list[list[Passage]]:
        """Groups of about equal cost, whose passages are alike in length, to save padding."""
        sizes = np.zeros(len(passages), dtype=np.int64)
        for start in range(0, len(passages), 1000):
            for window in self._windows(passages[start : start + 1000]):
                sizes[start + window.passage] += len(window.pieces)
        groups: list[list[Passage]] = [[]]
        for number in np.argsort(sizes, kind="stable"):
            if groups[-1] and (len(groups[-1]) + 1) * sizes[number] > self._batch_pieces:
                groups.append([])
            groups[-1].append(passages[number])
        return groups

    def encode(self, passages: Sequence[Passage]) -> list[np.ndarray]:
        """float16 (n_words, width) for each passage: the mean of each word's pieces, over all the
        windows that hold them. A word that the tokenizer drops has zeros.
        """
        sums = [np.zeros((len(words), self._width), dtype=np.float32) for words in passages]
        counts = [np.zeros(len(words), dtype=np.float32) for words in passages]
        windows = self._windows(passages)
        step = self._batch_pieces // max(1, *(len(window.pieces) for window in windows))
        for start in range(0, len(windows), step):
            batch = windows[start : start + step]
            for window, states in zip(batch, self._states(batch)):
                words = np.array(window.words)
                held = np.unique(words[words >= 0])
                belongs = (held[:, None] == words).astype(np.float32)
                sums[window.passage][held] += belongs @ states[: len(words)]
                counts[window.passage][held] += belongs.sum(axis=1)
        largest = np.finfo(np.float16).max
        means = (total / np.maximum(count, 1)[:, None] for total, count in zip(sums, counts))
        return [mean.clip(-largest, largest).astype(np.float16) for mean in means]

    def _windows(self, passages: Sequence[Passage]) -> list[Window]:
        with self._lock:
            split = self._tokenizer(
                [list(words) for words in passages],
                is_split_into_words=True,
                truncation=True,
                max_length=self._window,
                stride=self._window // 4,
                return_overflowing_tokens=True,
            )
        return [
            Window(passage, pieces, [-1 if word is None else word for word in split.word_ids(k)])
            for k, (passage, pieces) in enumerate(
                zip(split["overflow_to_sample_mapping"], split["input_ids"])
            )
        ]

    def _states(self, windows: Sequence[Window]) -> np.ndarray:
        """float32 (n_windows, n_pieces, width)."""
        torch, lengths = self._torch, np.array([len(window.pieces) for window in windows])
        mask = np.arange(max(lengths.max(), 1)) < lengths[:, None]
        pieces = np.full(mask.shape, self._tokenizer.pad_token_id or 0)
        pieces[mask] = [piece for window in windows for piece in window.pieces]
        with self._lock, torch.inference_mode():
            states = self._model(
                input_ids=torch.as_tensor(pieces, device=self._device),
                attention_mask=torch.as_tensor(mask, device=self._device).long(),
                output_hidden_states=True,
            ).hidden_states
            return torch.stack(states[self._layers]).mean(dim=0).cpu().numpy()

    def _drop_layers(self, model: Any, depth: int, kept: int) -> None:
        """Architectures name their list of layers differently, so it is found by its length."""
        for module in model.modules():
            if isinstance(module, self._torch.nn.ModuleList) and len(module) == depth:
                del module[kept:]
                return


@lru_cache(maxsize=2)
def load_network(folder: Path, revision: str, device: str) -> Network:
    """Components and copies of a model share one. `revision` tells a folder's contents apart."""
    return Network(folder, device)


@contextmanager
def _quietly(logging: Any) -> Iterator[None]:
    """Loading lists the weights of the pretraining head as unexpected, which alarms people."""
    verbosity, had_bar = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bar:
            logging.enable_progress_bar()
