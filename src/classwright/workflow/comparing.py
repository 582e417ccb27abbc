"""`compare`: the alternatives for one choice, on the same folds of the rows outside the test part."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from classwright.design.methods import design
from classwright.design.options import CHOICES, DesignOptions
from classwright.errors import InputError
from classwright.model.comparison import compare as compare_samples
from classwright.model.rule import Rule
from classwright.model.sample import Sample
from classwright.model.scores import score
from classwright.table.copies import tie_copies
from classwright.table.examples import Examples
from classwright.table.splits import Split, folds
from classwright.training.budget import Budget
from classwright.wording import counted, score_text
from classwright.workflow.checking import read_for_training
from classwright.workflow.layout import bullets, grid, section, sections
from classwright.workflow.options import COMPARE, VARIED, accept, build
from classwright.workflow.pacing import Progress, budget_for, step
from classwright.workflow.parts import TEST_SHARE, arrange, split_for_test
from classwright.workflow.results import Answer
from classwright.workflow.ruling import positive_class
from classwright.workflow.testing import Trial, pooled

FOLDS = 3
ENOUGH_ROWS = 3000  # once the folds have scored this many, further ones are left out
SIZES = ((), (8,), (32,), (64, 64), (256, 256))


@dataclass(frozen=True)
class Entry:
    name: str
    sample: Sample
    weights: int  # the mean over the folds, as is `seconds`
    outputs: int
    seconds: float
    cut_short: bool


def compare(table: Any, target: str, vary: str, **options: Any) -> Answer:
    """Try the alternatives for `vary`. The options are those of `classwright compare`."""
    return run_comparison(table, {**options, "target": target, "vary": vary})


def run_comparison(
    source: Any, keywords: Mapping[str, Any], started: float | None = None, progress: Progress | None = None
) -> Answer:
    options = accept(keywords, COMPARE)
    if "target" not in options or "vary" not in options:
        raise InputError(
            f"Name the column of the classes with --target, and one of {', '.join(VARIED)} with --vary."
        )
    vary, base = options["vary"], build(DesignOptions, options)
    field = "hidden" if vary == "size" else vary
    if field in options:
        raise InputError(f"--vary {vary} tries each --{field} in turn. Leave --{field} out.")
    budget = budget_for(options, started, progress)
    table = read_for_training(source, options)
    examples = tie_copies(table.examples)
    parts = arrange(examples, split_for_test(examples, options.get("test", TEST_SHARE), base.seed))
    examples = parts.training
    splits = _splits(examples, base.seed)

    alternatives, notes = _alternatives(vary), [_on_the_test(len(parts.test)), *table.notes]
    if vary == "coding" and examples.n_classes == 2:
        alternatives = {"auto": "auto"}
        notes.append("Two classes take one output under every coding, so there is nothing to choose between.")
    entries = []
    for done, (name, value) in enumerate(alternatives.items()):
        try:
            own = step(budget, done, len(alternatives), f"Trying {vary} {name}")
            entries.append(_entry(name, examples, splits, replace(base, **{field: value}), own))
        except InputError as refusal:
            notes.append(f"Left out {vary} {name}: {refusal}")
    if not entries:
        raise InputError(f"No alternative can be tried. {notes[-1]}")
    if any(entry.cut_short for entry in entries):
        notes.append("The time limit cut training short, which counts against the slower alternatives.")
    rows = _ranked(entries, positive_class(table.schema.target))
    summary = {"rows": table.n_rows, "vary": vary, "folds": len(splits), "alternatives": rows, "notes": notes}
    return Answer(summary, _text(summary))


def _on_the_test(rows: int) -> str:
    if rows:
        return f"The test part ({counted(rows, 'row')}) was not looked at."
    return "There is no test part, so a later score of the winner on this table will run a little high."


def _alternatives(vary: str) -> dict[str, Any]:
    if vary == "size":
        return {",".join(map(str, hidden)) or "0": hidden for hidden in SIZES}
    return {name: name for name in CHOICES[vary] if (vary, name) != ("coding", "auto")}


def _splits(examples: Examples, seed: int) -> list[Split]:
    splits = folds(examples, FOLDS, seed)[::-1]  # under a time order, the latest fold has learned most
    if not splits:
        raise InputError("The table has too few rows, or groups, to hold any back. Add some.")
    return splits[: np.searchsorted(np.cumsum([len(held) for _, held in splits]), ENOUGH_ROWS) + 1]


def _entry(
    name: str, examples: Examples, splits: Sequence[Split], options: DesignOptions, budget: Budget
) -> Entry:
    """Each fold's rows take no part in designing its network, so no alternative gains by choosing more."""
    trials, seconds, cut_short = [], 0.0, False
    for done, (fold, held) in enumerate(splits):
        began = time.perf_counter()
        outcome = design(examples.take(fold), options, step(budget, done, len(splits)))
        seconds += time.perf_counter() - began
        cut_short |= outcome.cut_short
        trials.append(Trial.of(outcome.ensemble, Rule(), held, examples.take(held)))
    weights = round(sum(trial.ensemble.weights for trial in trials) / len(trials))
    return Entry(
        name, pooled(examples, trials), weights, trials[0].ensemble.outputs, seconds / len(trials), cut_short
    )


def _ranked(entries: Sequence[Entry], positive: int) -> list[dict[str, Any]]:
    """The best log-loss first, and each other one against it, paired row by row."""
    scored = sorted(
        ((score(entry.sample, None, positive), entry) for entry in entries), key=lambda p: p[0].log_loss
    )
    best, rows = scored[0][1], []
    for scores, entry in scored:
        against = compare_samples(entry.sample, best.sample.probabilities)
        rows.append(
            {
                "name": entry.name,
                **{name: getattr(scores, name) for name in ("rows", "log_loss", "accuracy", "auc")},
                "weights": entry.weights,
                "outputs": entry.outputs,
                "seconds": entry.seconds,
                "behind_best": abs(against.log_loss.value),
                "behind_best_interval": [-against.log_loss.high, -against.log_loss.low],
                "standing": "best" if entry is best else against.verdict,
            }
        )
    return rows


def _text(summary: Mapping[str, Any]) -> str:
    rows = summary["alternatives"]
    lines = [
        (
            row["name"],
            *(score_text(name, row[name]) for name in ("log_loss", "accuracy", "auc")),
            f"{row['weights']:,}",
            f"{row['seconds']:.1f}",
            row["standing"] + ("" if row is rows[0] else f" (+{row['behind_best']:.3f})"),
        )
        for row in rows
    ]
    heading = (
        summary["vary"].capitalize(),
        "Log-loss",
        "Accuracy",
        "AUC",
        "Weights",
        "Seconds",
        "Against the best",
    )
    smallest = min((row for row in rows if row["standing"] != "worse"), key=lambda row: row["weights"])
    notes = [
        f"The smallest that is not measurably worse than the best (95% interval) is {smallest['name']}.",
        "Seconds are for one fit, and include compiling.",
        *summary["notes"],
    ]
    scored = counted(rows[0]["rows"], "held-back row")
    title = f"The same {scored} for each, in {counted(summary['folds'], 'fold')}"
    return sections(section(title, grid([heading, *lines], (0, 6))), section("Notes", bullets(notes)))
