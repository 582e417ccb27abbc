"""Training several members in step, so that one compiled call serves all those of one shape."""

from collections import defaultdict
from collections.abc import Generator, Sequence
from typing import TypeVar

import jax

from classwright.training.loop import Chunk, Program, take

Result = TypeVar("Result")
Training = Generator[Chunk, None, Result]  # pauses at each chunk of steps, until it has been taken


def members_at_once() -> int:
    """One small network fills a processor core, but only a sliver of a GPU."""
    return 1 if jax.default_backend() == "cpu" else 8


def in_lockstep(trainings: Sequence[Training[Result]]) -> list[Result]:
    """Each one's result. One that ends early leaves its lane idle, so that nothing is compiled again."""
    results: dict[int, Result] = {}
    lanes: dict[Program, int] = {}
    while len(results) < len(trainings):
        alike = defaultdict(list)
        for index, training in enumerate(trainings):
            if index not in results:
                try:
                    chunk = next(training)
                    alike[chunk.descent.program].append(chunk)
                except StopIteration as end:
                    results[index] = end.value
        for program, chunks in alike.items():
            # Only powers of two, so that the rounds of a search share their programs.
            take(chunks, lanes.setdefault(program, 1 << (len(chunks) - 1).bit_length()))
    return [results[index] for index in range(len(trainings))]
