"""The one entry to the design step."""

from classwright.design.auto import design_auto
from classwright.design.cascade import design_cascade
from classwright.design.compact import design_compact
from classwright.design.grow import design_grow
from classwright.design.options import DesignOptions
from classwright.design.outcome import Outcome
from classwright.design.prune import design_prune
from classwright.table.examples import Examples
from classwright.training.budget import Budget
from classwright.training.units import one_blas_thread

_METHODS = {
    "auto": design_auto,
    "fixed": design_auto,
    "grow": design_grow,
    "cascade": design_cascade,
    "prune": design_prune,
    "compact": design_compact,
}


def design(examples: Examples, options: DesignOptions, budget: Budget, validate: bool = True) -> Outcome:
    """With `validate` off, no rows are held back and nothing stops early.

    `grow` and `cascade` then add units until no training row is wrong, and `prune` keeps the smallest
    network that has no more training errors than any other.
    """
    with one_blas_thread():
        return _METHODS[options.method](examples, options, budget, validate)
