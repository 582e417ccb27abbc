"""Draw log-loss against fit time, both as ratios to CatBoost.

Filled points come from the JSON that `suite.py --json` wrote. Hollow ones are the other peers in the folder's
peers.csv, against the CatBoost of that same record.
"""

import argparse
import json
from pathlib import Path

import harness
import pandas as pd
from matplotlib.figure import Figure

NAMES = {
    "lightgbm": "LightGBM",
    "logistic": "Logistic regression",
    "realmlp-ce": "RealMLP",
    "sklearn-mlp": "scikit-learn MLP",
}


def recorded_points(folder):
    means = pd.read_csv(folder / "peers.csv").groupby(["model", "table"]).mean()
    catboost = means.loc["catboost"]
    for peer, name in NAMES.items():
        own = means.loc[peer]
        yield (
            name,
            harness.ratio(own.fit_s, catboost.fit_s, 0),
            harness.ratio(own.log_loss, catboost.log_loss),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("folder", "ratios", "picture"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    ours = {name.split("=")[-1]: own for name, own in json.loads(arguments.ratios.read_text()).items()}
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()

    def point(name, seconds, loss, colour, fill, lift=7):
        axes.plot(seconds, loss, "o", color=colour, markerfacecolor=fill, markersize=7)
        axes.annotate(name, (seconds, loss), (0, lift), textcoords="offset points", ha="center", color=colour)

    for name, seconds, loss in recorded_points(arguments.folder):
        point(name, seconds, loss, "#555555", "white")
    point("CatBoost", 1, 1, "#555555", "#555555")
    axes.plot(*([own[key] for own in ours.values()] for key in ("seconds", "log_loss")), color="#1f5fa8")
    for place, (name, own) in enumerate(ours.items()):
        point(
            name if place else f"Classwright {name}", own["seconds"], own["log_loss"], *["#1f5fa8"] * 2, -17
        )
    axes.axhline(1, color="#dddddd", zorder=0)
    axes.set(xscale="log", xlim=(0.003, 6), ylim=(0.72, 1.9))
    axes.set(xlabel="Fit time, as a ratio to CatBoost's", ylabel="Log-loss, as a ratio to CatBoost's")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(arguments.picture, dpi=130)


if __name__ == "__main__":
    main()
