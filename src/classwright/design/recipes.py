"""The recipes that the methods start from, sized by the table's rows, columns and classes."""

from dataclasses import replace

import numpy as np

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


def _recipes(examples: Examples) -> dict[str, Recipe]:
    rows, base = len(examples), base_recipe(examples)
    numbers = sum(column.kind != "category" for column in examples.inputs)
    whitened = numbers <= min(rows / 8, 256)
    # Finer bins need more rows for each column, and many columns of them would cost too much.
    affordable = (320 if rows < LARGE else 128) / max(1, numbers)
    bins = int(np.clip(min(0.75 * (rows / max(1, numbers)) ** 0.5, affordable), 4, 16))
    width = 64 if examples.n_classes <= 64 else 128
    sharp = replace(
        base,
        layout=Layout(bins=bins if numbers <= 256 else 0, steps=20, whitened=whitened),
        hidden=(width, width),
        activation="relu",
        dropout=0.1 if rows < LARGE else 0.15,
        rate=0.2 if rows < LARGE else 0.15,
        sparsity=0.2,
    )
    focused = replace(sharp, focused=True, rate=0.12, blanking=0.15, noise=0.05, sparsity=0.4)
    rules = replace(sharp, layout=Layout(trees=32), blanking=0.35, rate=0.18, sparsity=0.17, gate_rate=0.05)
    recipes = {
        "thresholds": sharp,
        "smooth": replace(
            base,
            layout=Layout(whitened=whitened),
            hidden=(128, 128),
            start=3.0,
            rate=0.15,
            noise=0.05,
            sparsity=0.0,
            gate_rate=0.02,
        ),
        "rules": rules,
        "linear rules": replace(rules, hidden=(), rate=0.12, blanking=0.3, dropout=0.0, gates=False),
        "noisy": replace(sharp, dropout=0.15, blanking=0.25, noise=0.2),
        "linear": replace(
            base, layout=Layout(), hidden=(), rate=0.05, dropout=0.0, least_steps=300, focused=True
        ),
        "focused": focused,
        "sparse rules": replace(rules, layout=Layout(trees=48), blanking=0.5, rate=0.2, sparsity=0.2),
        "many rules": replace(rules, layout=Layout(steps=20, trees=96), blanking=0.4),
        "shallow": replace(sharp, hidden=(2 * width,), dropout=0.3, blanking=0.1, rate=0.1),
        "one against one": replace(focused, coding="ovo"),
    }
    return {name: replace(recipe, name=name) for name, recipe in recipes.items()}


def portfolio(examples: Examples, effort: str) -> list[Recipe]:
    """Unlike recipes, the likeliest winner first. Mixing them gains more than tuning any one."""
    rows, columns, recipes = len(examples), len(examples.inputs), _recipes(examples)
    wide = rows < 10 * columns
    if effort == "fast":
        sharp = recipes["focused" if rows < 2 * columns else "thresholds"]
        sharp = replace(sharp, blanking=0.1, noise=0.1) if rows < 2000 else sharp
        numbers = any(column.kind != "category" for column in examples.inputs)
        quick = [sharp, recipes["smooth"]] if examples.n_classes > 3 and numbers else [sharp]
        return [replace(r, passes=r.passes * 0.6, least_steps=int(r.least_steps * 0.6)) for r in quick]
    wanted = {
        "thresholds": True,
        "smooth": True,
        "rules": rows < LARGE,
        "linear rules": rows < LARGE and not wide,
        "noisy": rows < max(1500, 100 * columns),
        "linear": wide,
        "focused": wide or LARGE <= rows < 100 * columns,
    }
    return [recipes[name] for name, suits in wanted.items() if suits]


def long_shots(examples: Examples) -> list[Recipe]:
    """What `--effort best` tries after the portfolio: recipes that cost more or gain less often."""
    recipes = _recipes(examples)
    if not 2 < examples.n_classes <= 30:
        del recipes["one against one"]
    return [larger(recipes["thresholds"]), *recipes.values()]


def larger(recipe: Recipe) -> Recipe:
    """What to try when a recipe leads and was still improving as its schedule ended."""
    widest = max(recipe.hidden, default=0)
    if 0 < widest <= 64:
        width, length, dropout = 2, 2.0, max(recipe.dropout, 0.2)
    elif widest == 128 and not recipe.layout.steps:  # without bins the units must draw every curve themselves
        width, length, dropout = 2, 1.5, recipe.dropout
    else:
        width, length, dropout = 1, 3.0, recipe.dropout
    return replace(
        recipe,
        name=f"{recipe.name}, {'wider' if width > 1 else 'longer'}",
        hidden=tuple(width * units for units in recipe.hidden),
        dropout=dropout,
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
