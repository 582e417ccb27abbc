"""The recipes that the methods start from, sized by the table's rows, columns and classes."""

from dataclasses import replace

from classwright.coding.fitting import Layout
from classwright.design.options import DesignOptions
from classwright.table.examples import Examples
from classwright.training.optimizers import FULL_BATCH
from classwright.training.recipe import Recipe


def base_recipe(examples: Examples) -> Recipe:
    rows = len(examples)
    batch = 64 if rows < 2000 else 128 if rows < 12_000 else 256
    return Recipe(layout=Layout(bins=8), batch=batch, passes=32 * min(1, (10_000 / rows) ** 0.6))


def obey(recipe: Recipe, options: DesignOptions) -> Recipe:
    """The recipe with the user's choices in place of its own."""
    if options.scaling != "auto":
        recipe = replace(recipe, layout=Layout(options.scaling))
    if options.optimizer in FULL_BATCH:
        recipe = replace(recipe, passes=200, ridge=1.0)
    if options.epochs is not None:
        recipe = replace(recipe, passes=options.epochs, least_steps=0)
    return replace(
        recipe,
        coding=recipe.coding if options.coding == "auto" else options.coding,
        hidden=recipe.hidden if options.hidden is None else options.hidden,
        activation=options.activation or recipe.activation,
        optimizer=options.optimizer or recipe.optimizer,
        batch=options.batch_size or recipe.batch,
    )
