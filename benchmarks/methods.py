"""grow, cascade, prune and compact: on the classical problems, and on a folder of tables.

On the tables, each method gets a new process for each table, so compiling is counted.
"""

import warnings

import harness
import numpy as np
import pandas as pd
import problems
from suite import measure, measuring_parser

from classwright import NeuralClassifier
from classwright.design.methods import design
from classwright.design.options import DesignOptions
from classwright.table.splits import hold_out
from classwright.training.budget import Budget

METHODS = ("grow", "cascade", "prune", "compact")
PARTS = ("classical", "noise", "suite")


def classical(arguments):
    def run(examples, method, seed, validate=True):
        return design(examples, DesignOptions(method=method, seed=seed), Budget(), validate)

    seeds = range(arguments.seeds)
    for name, examples in {
        "194-point spirals": problems.spirals(),
        "8-bit parity": problems.parity(),
    }.items():
        outcomes = [run(examples, "cascade", seed, validate=False) for seed in seeds]
        units = [len(outcome.ensemble.hidden) for outcome in outcomes]
        least = min(problems.accuracy(outcome, examples) for outcome in outcomes)
        print(f"cascade, {name}: {np.mean(units):.1f} units {units}, least accuracy {least:.3f}", flush=True)
    for method, name, examples in [
        ("grow", "2,000-point spirals", problems.spirals(2000)),
        ("cascade", "2,000-point spirals", problems.spirals(2000)),
        ("prune", "MONK-1", problems.monk1()),
    ]:
        for seed in seeds[:3]:
            rows, held = hold_out(examples, 0.2, seed)
            outcome = run(examples.take(rows), method, seed)
            accuracy = problems.accuracy(outcome, examples.take(held))
            print(
                f"{method}, {name}, seed {seed}: accuracy {accuracy:.3f} on held-back rows,",
                f"{outcome.ensemble.weights} weights, columns {outcome.ensemble.used}",
                flush=True,
            )


def noise(arguments):
    for table in arguments.noise_tables:
        frame, labels = harness.load_table(arguments.folder, table)
        added = np.random.default_rng(0).normal(size=(20, len(frame)))
        noisy = frame.assign(**{f"noise_{place}": column for place, column in enumerate(added)})
        used = np.array(NeuralClassifier(method="prune").fit(noisy, labels).model_.model.ensemble.used)
        real = np.sum(used < frame.shape[1])
        print(f"prune, {table}: dropped {20 - len(used) + real} of 20 noise columns, kept {real} real ones")


def _scikit_weights(arguments, table):
    """They do not depend on how long it trains."""
    frame, labels = harness.load_table(arguments.folder, table)
    model, ready = harness.make_peer("sklearn-mlp", frame, labels.max() + 1, arguments.jobs, max_iter=1)
    with warnings.catch_warnings(action="ignore"):
        network = model.fit(ready(frame), labels)[-1]
    return sum(array.size for array in network.coefs_ + network.intercepts_)


def suite(arguments):
    measured, recorded = {}, harness.recorded_scores(arguments.folder, arguments.folds)
    for table in harness.table_names(arguments):
        peer = recorded.get((table, "sklearn-mlp")) if arguments.seed == 0 else None
        peer = peer or measure(arguments, table, "sklearn-mlp", arguments.folds)
        measured["sklearn-mlp", table] = peer | {"weights": _scikit_weights(arguments, table)}
        for name in ("auto", *arguments.methods):
            measured[name, table] = measure(arguments, table, f"method={name}", arguments.folds)
    results = pd.DataFrame(measured).T
    for name in arguments.methods:
        peer = "auto" if name == "compact" else "sklearn-mlp"
        ours, theirs = results.loc[name], results.loc[peer]
        print(
            f"{name}: log-loss {harness.ratio(ours.log_loss, theirs.log_loss):.3f}",
            f"and weights {harness.ratio(ours.weights, theirs.weights, 0):.3f} of {peer};",
            f"time {harness.ratio(ours.seconds, results.loc['auto'].seconds, 0):.2f} of auto",
        )


def main():
    parser = measuring_parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS, help="for the suite")
    parser.add_argument("--seeds", type=int, default=10, help="for the classical problems")
    parser.add_argument("--noise-tables", nargs="+", default=["cardiotocography", "german_credit", "segment"])
    arguments = parser.parse_args()
    for part in (classical, noise, suite):
        if part.__name__ in arguments.parts:
            part(arguments)


if __name__ == "__main__":
    main()
