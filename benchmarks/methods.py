"""grow, cascade, prune and compact: on the classical problems, and on a folder of tables.

On the tables, each method gets a new process for each table, so compiling is counted.
"""

import multiprocessing
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import harness
import numpy as np
import pandas as pd
import problems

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
        used = np.array(_ensemble(NeuralClassifier(method="prune").fit(noisy, labels)).used)
        real = np.sum(used < frame.shape[1])
        print(f"prune, {table}: dropped {20 - len(used) + real} of 20 noise columns, kept {real} real ones")


def _ensemble(estimator):
    return estimator.model_.model.ensemble


def measure(arguments, table, name):
    """The means over the table's folds."""
    warnings.simplefilter("ignore")
    frame, labels = harness.load_table(arguments.folder, table)
    rows = []
    for train, test in harness.suite_folds(labels)[: arguments.folds]:
        if name == "sklearn-mlp":
            model, ready = harness.make_peer(name, frame, labels.max() + 1, arguments.jobs)
        else:
            model, ready = NeuralClassifier(method=name, n_jobs=arguments.jobs), lambda part: part
        began = time.perf_counter()
        model.fit(ready(frame.iloc[train]), labels[train])
        seconds = time.perf_counter() - began
        probabilities = np.zeros((len(test), labels.max() + 1))
        probabilities[:, np.unique(labels[train])] = model.predict_proba(ready(frame.iloc[test]))
        if name == "sklearn-mlp":
            weights = sum(array.size for array in model[-1].coefs_ + model[-1].intercepts_)
        else:
            weights = _ensemble(model).weights
        rows.append((harness.log_loss(probabilities, labels[test]), weights, seconds))
    return dict(zip(("log_loss", "weights", "seconds"), np.mean(rows, axis=0), strict=True))


def suite(arguments):
    measured = {}
    for table in harness.table_names(arguments):
        for name in ("sklearn-mlp", "auto", *arguments.methods):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                measured[name, table] = figures = process.submit(measure, arguments, table, name).result()
            print(table, name, *(f"{key} {value:.4f}" for key, value in figures.items()), flush=True)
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
    parser = harness.suite_parser(__doc__)
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS, help="for the suite")
    parser.add_argument("--folds", type=int, help="only the first of each table's folds")
    parser.add_argument("--seeds", type=int, default=10, help="for the classical problems")
    parser.add_argument("--noise-tables", nargs="+", default=["cardiotocography", "german_credit", "segment"])
    parser.add_argument("--jobs", type=int, default=multiprocessing.cpu_count())
    arguments = parser.parse_args()
    for part in (classical, noise, suite):
        if part.__name__ in arguments.parts:
            part(arguments)


if __name__ == "__main__":
    main()
