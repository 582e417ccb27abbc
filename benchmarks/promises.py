"""Whether promises and intervals hold as stated, what least-cost decisions cost, and what reasons cost."""

import time

import numpy as np
import polars as pl
from harness import load_table, suite_folds, suite_parser
from scipy import special

import classwright as cw
from classwright.model.sample import Sample
from classwright.model.scores import score


def promises(arguments):
    """Train on a random part of a table, and let all its other rows stand for the future."""
    error, coverage = arguments.max_error, arguments.coverage
    for name in arguments.tables or ["adult", "letter"]:
        frame, labels = load_table(arguments.folder, name)
        found = []
        for seed in range(arguments.splits):
            order = np.random.default_rng(seed).permutation(len(labels))
            known, future = order[: arguments.rows], order[arguments.rows :][:20_000]
            table = frame.iloc[known].assign(target=labels[known])
            options = {"effort": arguments.effort, "seed": seed, "max_error": error, "coverage": coverage}
            model = cw.train(table, target="target", **options).model
            predicted, truth = model.predict(frame.iloc[future]), labels[future]
            accepted = ~predicted["review"].to_numpy()
            wrong = (predicted["prediction"].to_numpy() != truth)[accepted]
            covered = [
                label in plausible for label, plausible in zip(truth, predicted["plausible"], strict=True)
            ]
            certified = all(promise.status == "certified" for promise in model.model.rule.promises)
            found.append((wrong.sum() / max(1, len(wrong)), 1 - accepted.mean(), np.mean(covered), certified))
        errors, reviewed, covered, certified = np.array(found).T
        print(
            f"{name}: certified in {certified.sum():.0f} of {len(found)} splits. "
            f"--max-error {error} broken in {(errors > error).sum()} (5% may be), "
            f"mean error {errors.mean():.4f}, {reviewed.mean():.1%} reviewed. "
            f"--coverage {coverage}: mean {covered.mean():.4f} "
            f"(standard error {covered.std(ddof=1) / len(found) ** 0.5:.4f})"
        )


def generated(rng, rows, classes=2, strength=1.5, rarity=0.0, group=1, weighted=False):
    """Rows of a group share most of their inputs and of their luck."""
    groups = np.arange(rows) // group
    logits = strength * (
        0.9 * rng.normal(size=(rows, classes))[groups] + 0.4 * rng.normal(size=(rows, classes))
    )
    logits[:, 1] -= rarity
    luck = np.where(rng.random((rows, 1)) < 0.7, *(rng.gumbel(size=logits.shape)[at] for at in (groups, ...)))
    weights = rng.exponential(size=rows) if weighted else None
    labels = (logits + luck).argmax(axis=1)
    return Sample(labels, special.softmax(logits, axis=1), weights, groups if group > 1 else None)


def intervals(arguments):
    cases = {
        "200 rows": (200, {}),
        "2,000 rows": (2000, {}),
        "200 rows, nearly perfect": (200, {"strength": 20.0}),
        "1,000 rows, 3% positive": (1000, {"rarity": 5.0}),
        "500 rows, 5 classes": (500, {"classes": 5}),
        "500 weighted rows": (500, {"weighted": True}),
        "60 groups of 10": (600, {"group": 10}),
    }
    for case, (rows, settings) in cases.items():
        rng = np.random.default_rng(0)
        truth = score(generated(rng, 500_000, **settings))
        found = [score(generated(rng, rows, **settings)).intervals for _ in range(arguments.draws)]
        rates = {
            name: np.mean([each[name][0] <= getattr(truth, name) <= each[name][1] for each in found])
            for name in truth.intervals
        }
        print(f"{case}: " + ", ".join(f"{name} {rate:.1%}" for name, rate in rates.items()))


def costs(arguments):
    """Accepting a bad risk costs 5, and refusing a good one 1."""
    table = pl.read_parquet(arguments.folder / "german_credit.parquet")
    prices = {"bad": {"bad": 0, "good": 5}, "good": {"bad": 1, "good": 0}}
    means = []
    for train, test in suite_folds(load_table(arguments.folder, "german_credit")[1]):
        model = cw.train(table[train], target="target", costs=prices, effort=arguments.effort).model
        pairs = zip(table["target"][test], model.predict(table[test])["prediction"], strict=True)
        means.append(np.mean([prices[true][decided] for true, decided in pairs]))
    print(f"german_credit: mean cost {np.mean(means):.3f} a row; by fold {np.round(means, 3)}")


def reasons(arguments):
    """The time of predicting with three reasons, over that of predicting alone."""
    tables = {
        name: load_table(arguments.folder, name) for name in arguments.tables or ["adult", "arrhythmia"]
    }
    tables = {name: frame.assign(target=labels)[: arguments.rows] for name, (frame, labels) in tables.items()}
    wide = np.random.default_rng(0).normal(size=(300, arguments.columns))
    tables["generated"] = pl.DataFrame(wide).with_columns(target=wide[:, 0] > wide[:, 1])
    for name, table in tables.items():
        model = cw.train(table, target="target", effort=arguments.effort, test=0).model
        plain, explained = (min(seconds(model.predict, table, reasons=n) for _ in range(3)) for n in (0, 3))
        print(f"{name} {table.shape}: {plain:.3f} s plain; with reasons {explained / plain:.1f}x as long")


def seconds(function, *arguments, **keywords):
    start = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - start


if __name__ == "__main__":
    parts = {part.__name__: part for part in (promises, intervals, costs, reasons)}
    parser = suite_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--rows", type=int, default=3000, help="rows given to `train`")
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--max-error", type=float, default=0.08)
    parser.add_argument("--coverage", type=float, default=0.95)
    parser.add_argument("--draws", type=int, default=500, help="generated samples for each case of intervals")
    parser.add_argument("--columns", type=int, default=5000, help="of the generated table for reasons")
    given = parser.parse_args()
    for part in given.parts:
        parts[part](given)
