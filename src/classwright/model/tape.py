"""Array code recorded once and replayed as a flat list of NumPy calls on the same memory.

On one row the arithmetic is nearly free, and the time goes to what surrounds it: Python calls, reshaped
constants, views and new arrays. A replay has none of that.
"""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from classwright.arrays import Array, Namespace

# The calls behind some of NumPy's functions, made to write into their earlier result.
_INTO: dict[str, Callable[..., Callable[[], object]]] = {
    "astype": lambda out, x, dtype: partial(out.__setitem__, ..., x),
    "concat": lambda out, parts, axis: partial(np.concat, parts, axis, out),
    "max": lambda out, x, axis, keepdims=False: partial(np.maximum.reduce, x, axis, None, out, keepdims),
    "sum": lambda out, x, axis, keepdims=False: partial(np.add.reduce, x, axis, None, out, keepdims),
    "take": lambda out, x, indices, axis=None: partial(x.take, indices, axis, out, "clip"),
}


class Tape:
    """`function(x, xp)` for arrays like the example. Which calls it makes must not depend on their values."""

    def __init__(self, function: Callable[[Array, Namespace], Array], example: np.ndarray) -> None:
        self._steps: list[Callable[[], object]] = []
        self._argument = example.copy()
        self._result = function(_Recorded(self._steps, self._argument), _Recorder(self._steps)).array
        self._lock = threading.Lock()

    def __call__(self, argument: np.ndarray) -> np.ndarray:
        with self._lock:
            self._argument[...] = argument
            for step in self._steps:
                step()
            return np.array(self._result)


class _Recorded(NDArrayOperatorsMixin):
    """An array that depends on the argument. Operators and ufuncs on it become steps."""

    def __init__(self, steps: list[Callable[[], object]], array: np.ndarray) -> None:
        self.steps, self.array, self.dtype, self.shape = steps, array, array.dtype, array.shape

    def __array_ufunc__(self, ufunc: Any, method: str, *arguments: Any) -> Any:
        if method != "__call__":
            return NotImplemented
        arrays = _plain(arguments)
        result = ufunc(*arrays)
        if ufunc is not np.matmul:  # broadcasting a constant would double the cost of the call
            arrays = [
                each.array
                if isinstance(each, _Recorded)
                else np.full(result.shape, each, np.result_type(*arrays))
                for each in arguments
            ]
        self.steps.append(partial(ufunc, *arrays, out=result))
        return _Recorded(self.steps, result)

    def __getitem__(self, index: Any) -> Any:
        return _recorded(self.steps, np.ndarray.__getitem__, self, index)


class _Recorder:
    """NumPy as a namespace whose functions become steps."""

    def __init__(self, steps: list[Callable[[], object]]) -> None:
        self._steps = steps

    def __getattr__(self, name: str) -> Any:
        member = getattr(np, name)
        if not callable(member) or isinstance(member, type | np.ufunc):
            return member
        return partial(_recorded, self._steps, member, into=_INTO.get(name))


def _recorded(
    steps: list[Callable[[], object]], function: Any, *arguments: Any, into: Any = None, **keywords: Any
) -> Any:
    flat = [each for argument in arguments for each in (argument if type(argument) is list else [argument])]
    sources = [each.array for each in flat if isinstance(each, _Recorded)]
    arrays = _plain(arguments)
    result = function(*arrays, **keywords)
    if not sources:
        return result
    # A view follows its source unaided, and needs no step.
    if not any(np.may_share_memory(result, source) for source in sources):
        again = partial(function, *arrays, **keywords)
        steps.append(into(result, *arrays, **keywords) if into else lambda: result.__setitem__(..., again()))
    return _Recorded(steps, result)


def _plain(arguments: Any) -> list[Any]:
    return [
        each.array if isinstance(each, _Recorded) else _plain(each) if type(each) is list else each
        for each in arguments
    ]
