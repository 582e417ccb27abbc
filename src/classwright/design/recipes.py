"""The recipes that the methods start from, sized by the table's rows, columns and classes."""

from dataclasses import replace

from classwright.coding.fitting import Layout
from classwright.design.options import DesignOptions
from classwright.table.examples import Examples
from classwright.training.optimizers import FULL_BATCH
from classwright.training.recipe import Recipe

LARGE = 12_000  # rows from which one validation fold is enough, and prediction speed counts


def base_recipe(examples: Examples) -> Recipe:
    rows = len(examples)
    batch = 64 if rows < 2000 else 128 if rows < LARGE else 256 if rows < 200_000 else 512
    passes = max(2, 24 * min(1, (10_000 / rows) ** 0.6))
    least_steps = int(500 * min(1, (400 / max(1, len(examples.inputs))) ** 0.5))
    return Recipe(
        layout=Layout(bins=8),
        batch=batch,
        passes=passes,
        least_steps=least_steps,
    )


def plain_recipe(examples: Examples, validated: bool) -> Recipe:
    """The classical network: one input for each number or level. Unvalidated, it has no dropout either."""
    recipe = replace(base_recipe(examples), layout=Layout(), hidden=(64, 64), gates=False)
    return recipe if validated else replace(recipe, dropout=0.0, decay=0.0, rate=0.05, averaged=False)


def portfolio(examples: Examples, effort: str) -> list[Recipe]:
    """Unlike recipes, the likeliest winner first. Mixing them gains more than tuning any one."""
    rows, base = len(examples), base_recipe(examples)
    numbers = sum(column.kind != "category" for column in examples.inputs)
    whitened = numbers <= min(rows / 8, 256)
    width = 64 if examples.n_classes <= 64 else 128
    sharp = replace(
        base,
        name="thresholds",
        layout=Layout(bins=4 if numbers <= 256 else 0, steps=20, whitened=whitened),
        hidden=(width, width),
        activation="relu",
        dropout=0.1 if rows < LARGE else 0.15,
        rate=0.2 if rows < LARGE else 0.15,
        sparsity=0.2,
    )
    noisy = replace(sharp, name="noisy", dropout=0.15, blanking=0.25, noise=0.2)
    focused = replace(sharp, name="focused", focused=True, rate=0.12, blanking=0.15, noise=0.05, sparsity=0.4)
    shallow = replace(sharp, name="shallow", hidden=(2 * width,), dropout=0.3, blanking=0.1, rate=0.1)
    smooth = replace(
        base,
        name="smooth",
        layout=Layout(whitened=whitened),
        hidden=(128, 128),
        start=3.0,
        rate=0.15,
        noise=0.05,
        sparsity=0.0,
        gate_rate=0.02,
    )
    linear = replace(
        base, name="linear", layout=Layout(), hidden=(), rate=0.05, dropout=0.0, least_steps=300, focused=True
    )
    if effort == "fast":
        sharp = replace(sharp, blanking=0.1, noise=0.1) if rows < 2000 else sharp
        recipes = [sharp, smooth] if examples.n_classes > 3 and numbers else [sharp]
        return [replace(r, passes=r.passes * 0.6, least_steps=int(r.least_steps * 0.6)) for r in recipes]
    columns, thorough = len(examples.inputs), effort == "best"
    wanted = [
        (sharp, True),
        (smooth, True),
        (linear, thorough or rows < max(1500, 10 * columns)),
        (focused, thorough or rows < max(LARGE, 100 * columns)),
        (noisy, thorough or rows < max(1500, 100 * columns)),
        (shallow, thorough or rows < 1500),
        (replace(focused, name="one against one", coding="ovo"), thorough and 2 < examples.n_classes <= 30),
    ]
    return [recipe for recipe, suits in wanted if suits]


def larger(recipe: Recipe) -> Recipe:
    """What to try when a recipe leads and was still improving as its schedule ended.

    Without bins the hidden units must draw every curve themselves, so such a network needs width most.
    """
    narrow = 0 < max(recipe.hidden, default=0) <= 128 and not recipe.layout.steps
    width, length = (2, 1.5) if narrow else (1, 3.0)
    return replace(
        recipe,
        name=f"{recipe.name}, {'wider' if width > 1 else 'longer'}",
        hidden=tuple(width * units for units in recipe.hidden),
        passes=recipe.passes * length,
        least_steps=int(recipe.least_steps * length),
        decay=recipe.decay / length**0.5,
    )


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
