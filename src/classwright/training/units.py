"""Running units of work side by side, on threads or on a Dask cluster, with results in a fixed order."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from classwright.training.budget import Budget

Result = TypeVar("Result")
_local = threading.local()


class CancelledError(Exception):
    """The caller of this unit has gone, as after Ctrl-C."""


def stop_if_cancelled() -> None:
    """Long units call this now and then, because a thread cannot be stopped from outside."""
    cancelled = getattr(_local, "cancelled", None)
    if cancelled is not None and cancelled.is_set():
        raise CancelledError


def workers(budget: Budget) -> int:
    return int(joblib.effective_n_jobs(-1 if budget.jobs is None else budget.jobs))


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Units fill the cores themselves, and sums that are split over threads would depend on `--jobs`."""
    with ThreadpoolController().limit(limits=1, user_api="blas"):
        yield


def run_units(
    function: Callable[..., Result],
    tasks: Sequence[Any],
    budget: Budget,
    shared: tuple[Any, ...] = (),
    stage: str = "",
) -> list[Result]:
    """`function(*shared, task)` for each task. `shared` goes to each worker once."""
    cancelled = threading.Event()

    def unit(task: Any) -> Result:
        _local.cancelled = cancelled
        try:
            return function(*shared, task)
        finally:
            _local.cancelled = None

    results: list[Result] = []
    parallel = joblib.Parallel(workers(budget), backend="threading", return_as="generator", batch_size=1)
    try:
        with one_blas_thread():
            for result in parallel(joblib.delayed(unit)(task) for task in tasks):
                results.append(result)
                if stage:
                    budget.report(stage, len(results) / len(tasks))
    finally:
        cancelled.set()
    return results
