"""Rows for the loop: shuffled batches, or all rows at once, in shapes that compiled programs can share."""

from collections.abc import Callable

import numpy as np

from classwright.arrays import Floats, Integers

Rows = Callable[[Integers], Floats]  # row numbers to a matrix with a line for each

_CHUNK_CELLS = 2**20
_KEPT_CELLS = 2**24  # a larger matrix is worked out again for each chunk


def rounded(size: int, least: int = 16) -> int:
    """The next of a few sizes for each doubling, at most a quarter larger."""
    unit = max(least, 1 << max(0, size.bit_length() - 3))
    return max(unit, -(-size // unit) * unit)


def _aligned(*shape: int) -> Floats:
    """Zeros on a 64-byte boundary, which JAX reads in place instead of copying."""
    size = int(np.prod(shape))
    room = np.zeros(size + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + size].reshape(shape)


class Matrix:
    """The lines that `source` gives for `rows`, padded with zeros to `width`, and kept if they are few."""

    def __init__(self, source: Rows, rows: Integers, width: int) -> None:
        self.source, self.rows, self.width = source, rows, width
        self._kept: Floats | None = None
        if len(rows) * width <= _KEPT_CELLS:
            self._kept = self.fill(np.arange(len(rows)), np.zeros((len(rows), width), np.float32))

    def __len__(self) -> int:
        return len(self.rows)

    def fill(self, places: Integers, out: Floats) -> Floats:
        if self._kept is not None:
            return np.take(self._kept, places, axis=0, out=out, mode="clip")
        size = max(64, _CHUNK_CELLS // 4 // self.width)
        for start in range(0, len(places), size):
            lines = self.source(self.rows[places[start : start + size]])
            out[start : start + size, : lines.shape[1]] = lines
        return out

    def take(self, places: Integers) -> Floats:
        return self.fill(places, np.zeros((len(places), self.width), np.float32))

    def map(self, function: Callable[[Floats], Floats], every: int = 1) -> Floats:
        """`function` over all the lines, or over one in `every`, a chunk at a time."""
        places = np.arange(0, len(self), every)
        parts = np.array_split(places, 1 + len(places) // 1024)
        lines = (self.fill(part, np.zeros((len(part), self.width), np.float32)) for part in parts)
        return np.concatenate([function(part) for part in lines])


class Shuffled:
    """Pass after pass over the rows, each in a new order."""

    def __init__(self, x: Matrix, targets: Matrix, batch: int, rng: np.random.Generator) -> None:
        self._matrices, self._batch, self._rng = (x, targets), batch, rng
        self._slots = int(np.clip(_CHUNK_CELLS // (batch * (x.width + targets.width)), 2, 512))
        self._buffers = [_aligned(self._slots, batch, matrix.width) for matrix in self._matrices]
        self._queue = np.zeros(0, int)

    def __call__(self, steps: int) -> tuple[Floats, Floats, int]:
        steps = min(steps, self._slots)
        needed, rows = steps * self._batch, len(self._matrices[0])
        if len(self._queue) < needed:
            passes = np.tile(np.arange(rows), (-(-(needed - len(self._queue)) // rows), 1))
            self._queue = np.concatenate([self._queue, self._rng.permuted(passes, axis=1).ravel()])
        places, self._queue = self._queue[:needed], self._queue[needed:]
        for matrix, buffer in zip(self._matrices, self._buffers, strict=True):
            matrix.fill(places, buffer.reshape(-1, matrix.width)[:needed])
        return self._buffers[0], self._buffers[1], steps


class Whole:
    """Every row in every step. Padding rows have targets of zero; the others' grow to keep the mean loss."""

    def __init__(self, x: Matrix, targets: Matrix) -> None:
        rows = len(x)
        self._x, self._targets = (_aligned(1, rounded(rows, 64), matrix.width) for matrix in (x, targets))
        x.fill(np.arange(rows), self._x[0, :rows])
        targets.fill(np.arange(rows), self._targets[0, :rows])
        self._targets *= self._x.shape[1] / rows

    def __call__(self, steps: int) -> tuple[Floats, Floats, int]:
        return self._x, self._targets, min(steps, max(1, 16 * _CHUNK_CELLS // self._x.size))
