"""A row of weights for each feature that training has needed."""

from typing import Any

import numpy as np

from ..kernels.padding import LANES, padded, padded_zeros

_INITIAL_SQUARES = 0.01  # keeps a row's first step small when its gradient is
_FEWEST_ROWS = 4096
MAX_ROWS = 2**26 - 2  # what a slot can address


class WeightTable:
    """Rows are found by the feature's whole hash, so features do not share weights, and an unseen
    feature adds nothing. The table grows as needed, up to `max_rows`. Gradients are padded.

    Loaded weights stay whole numbers of a grain until something may change them. So they load
    sooner, and prediction reads half the memory.
    """

    def __init__(self, n_labels: int, learn_rate: float, max_rows: int) -> None:
        self.n_labels, self.learn_rate, self.max_rows = n_labels, learn_rate, max_rows
        self.n_rows = 0
        self.keys = np.zeros(0, dtype=np.uint64)
        self._stored, self._unit = padded_zeros(0, n_labels, np.float32), 1.0
        self.squares = np.zeros(0, dtype=np.float32)
        self._slots: np.ndarray | None = None  # built on first use: loading needs no kernel
        self._places = np.zeros(0, dtype=np.int32)
        # L2 is owed by every row at every step, and paid when the row is next touched.
        self._decay = self._decay_all_paid = 0.0
        self._decay_paid = np.zeros(0)
        # The mean of the weights over `_n_steps` is `weights - _lag / _n_steps`.
        self._n_steps = 0
        self._lag = padded_zeros(0, n_labels, np.float32)
        self._mean: np.ndarray | None = None

    @property
    def _cells(self) -> np.ndarray:
        if self._unit != 1.0 or self._stored.dtype == np.int16:
            cells = padded(self._stored, dtype=np.float32)
            self._stored, self._unit = np.multiply(cells, np.float32(self._unit), out=cells), 1.0
        return self._stored

    @property
    def weights(self) -> np.ndarray:
        return self._cells[:, : self.n_labels]

    def rows(self, keys: np.ndarray) -> np.ndarray:
        from .sparse_kernels import find_rows

        rows = np.empty(keys.shape, dtype=np.int32)
        find_rows(keys.ravel(), self._index(), rows.ravel())
        return rows

    def final_weights(self) -> np.ndarray:
        """The weights to predict with."""
        return self._final_cells()[:, : self.n_labels]

    def scores(self, keys: np.ndarray, final: bool, grain: float = 0.0) -> np.ndarray:
        """Sums of the final or the present weights, each rounded to a multiple of `grain`."""
        from .sparse_kernels import sum_rows

        if not self.n_rows:
            return np.zeros((len(keys), self.n_labels))
        scores = np.empty((len(keys), self.n_labels))
        if final:
            self.settle()
        if self._stored.dtype == np.int16 and grain == self._unit:
            sum_rows(self.rows(keys), self._stored, grain, False, scores)
        else:
            cells = self._final_cells() if final else self._cells
            sum_rows(self.rows(keys), cells, grain or 1.0, bool(grain), scores)
        return scores

    def add(self, keys: np.ndarray) -> None:
        from .sparse_kernels import add_keys

        while True:
            self.n_rows = add_keys(keys.ravel(), self._index(), self.keys, self.n_rows)
            if self.n_rows < len(self.keys) or self.n_rows == self.max_rows:
                return
            self._reserve(min(2 * self.n_rows + _FEWEST_ROWS, self.max_rows))

    def gradient(self, keys: np.ndarray, d_scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that `scores(keys)` reads, and the gradient of each."""
        from .sparse_kernels import gather_gradient

        touched = np.empty(min(keys.size, self.n_rows), dtype=np.int32)
        gradient = np.empty((len(touched), self._stored.shape[1]), dtype=np.float32)
        count = gather_gradient(self.rows(keys), d_scores, self._places, touched, gradient)
        return touched[:count], gradient[:count]

    def step(self, rows: np.ndarray, gradient: np.ndarray) -> None:
        from .sparse_kernels import adagrad

        self._pay_decay(rows)
        adagrad(rows, gradient, self._cells, self.squares, self.learn_rate)

    def averaged_step(self, rows: np.ndarray, gradient: np.ndarray) -> None:
        if len(self._lag) < len(self.weights):
            self._lag = self._grown(self._lag, len(self.weights))
        change = gradient * np.float32(-self.learn_rate)
        self._cells[rows] += change
        self._lag[rows] += change * self._n_steps
        self._n_steps, self._mean = self._n_steps + 1, None

    def decay(self, strength: float) -> None:
        """Owe a gradient of `strength` times the weights."""
        self._decay += strength

    def settle(self, tolerance: float = 0.0) -> None:
        """Pay the decay of all rows, if some may owe more than `tolerance`."""
        if self._decay - self._decay_all_paid > tolerance:
            self._pay_decay(slice(self.n_rows))
            self._decay_all_paid = self._decay

    def state(self) -> dict[str, Any]:
        used = slice(self.n_rows)
        return {
            "keys": self.keys[used],
            "weights": self.final_weights()[used],
            "squares": self.squares[used],
        }

    def load(self, state: dict[str, Any], unit: float = 1.0) -> None:
        """The state's weights are multiples of `unit`, as float32 or int16."""
        self.keys, self.squares = state["keys"].copy(), state["squares"].copy()
        self._stored, self._unit = padded(state["weights"], dtype=state["weights"].dtype), unit
        self.n_rows = len(self.keys)
        self.max_rows = max(self.max_rows, self.n_rows)
        self._places = np.zeros(self.n_rows, dtype=np.int32)
        self._decay_paid, self._slots = np.zeros(self.n_rows), None

    def _final_cells(self) -> np.ndarray:
        self.settle()
        if not self._n_steps:
            return self._cells
        if self._mean is None:
            self._mean = self._cells[: self.n_rows] - self._lag[: self.n_rows] / self._n_steps
        return self._mean

    def _pay_decay(self, rows: np.ndarray | slice) -> None:
        if self._decay:
            owed = self._decay - self._decay_paid[rows]
            shrink = np.exp(-owed * self.learn_rate / np.sqrt(self.squares[rows]))
            self._cells[rows] *= shrink.astype(np.float32)[:, None]
            self._decay_paid[rows] = self._decay

    def _grown(self, values: np.ndarray, capacity: int) -> np.ndarray:
        if values.ndim == 1:
            larger = np.zeros(capacity, dtype=values.dtype)
        else:
            larger = padded_zeros(capacity, self.n_labels, values.dtype)
        larger[: min(self.n_rows, len(values))] = values[: self.n_rows]
        return larger

    def _reserve(self, capacity: int) -> None:
        self._stored = self._grown(self._cells, capacity)
        for name in ("keys", "squares", "_places", "_decay_paid"):
            setattr(self, name, self._grown(getattr(self, name), capacity))
        self.squares[self.n_rows :] = _INITIAL_SQUARES
        self._slots = None

    def _index(self) -> np.ndarray:
        from .sparse_kernels import add_keys

        if self._slots is None:
            n_buckets = 2 << (len(self.keys) // LANES).bit_length()  # at most half full
            slots = padded_zeros(n_buckets, LANES, np.uint64)
            add_keys(self.keys[: self.n_rows], slots, self.keys, 0)
            self._slots = slots
        return self._slots
