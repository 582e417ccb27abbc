"""Running units of work side by side, on threads or on a Dask cluster, with results in a fixed order."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import joblib
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from classwright.training.budget import Budget
from classwright.training.streams import in_order

if TYPE_CHECKING:
    from classwright.training.cluster import Cluster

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
    """How many units can run at once."""
    if cluster := _cluster(budget):
        return cluster.threads
    backend, _ = get_active_backend(prefer="threads")
    _, configured = get_active_backend()
    return int(backend.effective_n_jobs(budget.jobs or configured or -1))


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
    """`function(*shared, task)` for each task. `shared` goes to each worker once.

    They run on the budget's cluster, or where `joblib.parallel_config` says, or else on threads.
    """
    results: list[Result] = []
    with closing(_results(function, tasks, budget, shared)) as stream:
        for result in stream:
            results.append(result)
            if stage:
                budget.report(stage, len(results) / len(tasks))
    return results


def _results(
    function: Callable[..., Result], tasks: Sequence[Any], budget: Budget, shared: tuple[Any, ...]
) -> Generator[Result, None, None]:
    if cluster := _cluster(budget):
        yield from in_order(cluster.submitter(function, shared), tasks, len(tasks))
        return
    backend, _ = get_active_backend(prefer="threads")
    cancelled = threading.Event()
    unit = partial(_unit, function, cancelled if getattr(backend, "uses_threads", False) else None, *shared)
    streams = "generator" if backend.supports_return_generator else "list"
    parallel = joblib.Parallel(workers(budget), prefer="threads", return_as=streams, batch_size=1)
    try:
        with one_blas_thread():
            yield from parallel(joblib.delayed(unit)(task) for task in tasks)
    finally:
        cancelled.set()


def _unit(function: Callable[..., Result], cancelled: threading.Event | None, *arguments: Any) -> Result:
    _local.cancelled = cancelled
    try:
        return function(*arguments)
    finally:
        _local.cancelled = None


def _cluster(budget: Budget) -> "Cluster | None":
    """joblib's own Dask backend would send the shared data with every task, so only its client is used."""
    where = budget.cluster or getattr(get_active_backend()[0], "client", None)
    if where is None:
        return None
    from classwright.training.cluster import connect

    return connect(where)
