"""The one entry to the design step."""

from classwright.design.auto import design_auto
from classwright.design.options import DesignOptions
from classwright.design.outcome import Outcome
from classwright.table.examples import Examples
from classwright.training.budget import Budget


def design(examples: Examples, options: DesignOptions, budget: Budget, validate: bool = True) -> Outcome:
    """With `validate` off, no rows are held back and nothing stops early."""
    return design_auto(examples, options, budget, validate)
