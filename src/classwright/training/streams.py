"""A stream of units worked off side by side, with results in order and only a few units in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

from classwright.training.budget import Budget

Result = TypeVar("Result")


def stream_units(
    function: Callable[..., Result], tasks: Iterable[Any], budget: Budget, shared: tuple[Any, ...] = ()
) -> Iterator[Result]:
    """`function(*shared, task)` for each task, drawing tasks only as fast as results are taken."""
    if budget.cluster:
        from classwright.training.cluster import connect

        cluster = connect(budget.cluster)
        yield from in_order(cluster.submitter(function, shared), tasks, 3 * cluster.threads)
        return
    tasks = iter(tasks)
    head = list(islice(tasks, 2))
    if len(head) < 2:  # done sooner than the machinery below is imported
        yield from (function(*shared, task) for task in head)
        return
    from concurrent.futures import ThreadPoolExecutor

    from classwright.training.units import one_blas_thread, workers

    with one_blas_thread(), ThreadPoolExecutor(workers(budget)) as pool:
        yield from in_order(
            lambda task: pool.submit(function, *shared, task), chain(head, tasks), 4 * workers(budget)
        )


def in_order(submit: Callable[[Any], Any], tasks: Iterable[Any], ahead: int) -> Iterator[Any]:
    """Results of the futures that `submit` makes, of which at most `ahead` wait at a time."""
    waiting: deque[Any] = deque()
    try:
        for task in tasks:
            waiting.append(submit(task))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
