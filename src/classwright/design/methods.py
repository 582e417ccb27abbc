"""The one entry to the design step."""

from dataclasses import replace

from classwright.coding.codes import make_code
from classwright.design.auto import design_auto, design_fixed
from classwright.design.cascade import design_cascade
from classwright.design.compact import design_compact
from classwright.design.grow import design_grow
from classwright.design.options import DesignOptions
from classwright.design.outcome import Outcome
from classwright.design.prune import design_prune
from classwright.errors import InputError
from classwright.table.examples import Examples
from classwright.training.budget import Budget
from classwright.training.units import one_blas_thread

_METHODS = {
    "auto": design_auto,
    "fixed": design_fixed,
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
    bound, outputs = options.max_weights, make_code(options.coding, examples.n_classes).outputs
    if bound is not None and bound <= outputs:
        raise InputError(
            f"--max-weights must be at least {outputs + 1} here, for one link and a bias for each output; "
            f"got {bound}."
        )
    method = "compact" if options.method == "auto" and bound else options.method
    with one_blas_thread():
        outcome = _METHODS[method](examples, options, budget, validate)
        if bound is None or outcome.ensemble.weights <= bound:
            return outcome
        note = f"The network had {outcome.ensemble.weights:,} weights, and was pruned to meet --max-weights."
        start = replace(options, method="prune", hidden=outcome.ensemble.hidden)
        pruned = design_prune(examples, start, budget, validate)
    return replace(pruned, notes=(note, *pruned.notes))
