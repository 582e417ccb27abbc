"""Scoring speed beside CatBoost and RealMLP: one row, a large frame, and 100 rows as a whole process.

The peers keep their default sizes, but learn from a sample (RealMLP for one pass), which saves minutes and
does not slow their predictions.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import load_table, make_peer

import classwright as cw

CATBOOST_SCRIPT = """
import sys, catboost, pandas
model = catboost.CatBoostClassifier().load_model(sys.argv[1])
rows = pandas.read_csv(sys.argv[2])
text = rows.columns[model.get_cat_feature_indices()]
rows[text] = rows[text].fillna("?").astype(str)
pandas.DataFrame(model.predict_proba(rows)).to_csv(sys.stdout, index=False)
"""


def median_seconds(calls, rounds, repeats=1):
    """The calls take turns, so that a change in the machine's load touches them all."""
    seconds = {name: [] for name in calls}
    for _ in range(rounds + 1):
        for name, call in calls.items():
            start = time.perf_counter()
            for _ in range(repeats):
                call()
            seconds[name].append((time.perf_counter() - start) / repeats)
    return {name: float(np.median(times[1:])) for name, times in seconds.items()}


def our_model(path, table, method):
    if not path.exists():
        cw.train(table, target="target", method=method, test=0).model.save(path)
    return cw.load(path)


def one_row(default, catboost, frame, ready):
    row, cells = frame.iloc[0].to_dict(), ready(frame.head(1)).iloc[0].tolist()
    calls = {
        "ours": lambda: default.predict_one(row),
        # A list on one thread is CatBoost's quickest way to score one row.
        "catboost": lambda: catboost.predict_proba(cells, thread_count=1),
    }
    ours, theirs = median_seconds(calls, 9, 200).values()
    print(
        f"one row: {ours * 1e6:.0f} µs, CatBoost {theirs * 1e6:.0f} µs, ratio {ours / theirs:.2f} (goal 0.5)"
    )


def large_frame(default, compact, peers, frame, jobs):
    calls = {
        "default": lambda: default.predict(frame, jobs=jobs),
        "compact": lambda: compact.predict(frame, jobs=jobs),
    }
    for name, (peer, ready) in peers.items():
        # Readied off the clock, and as categories, which the peers read faster than text.
        part = ready(frame).astype(dict.fromkeys(frame.select_dtypes("category"), "category"))
        calls[name] = lambda peer=peer, part=part: peer.predict_proba(part)
    rate = {name: len(frame) / seconds for name, seconds in median_seconds(calls, 3).items()}
    for ours, theirs in [("default", "realmlp-ce"), ("compact", "catboost")]:
        print(
            f"frame: {ours} {rate[ours]:,.0f} rows/s, {theirs} {rate[theirs]:,.0f} rows/s, "
            f"ratio {rate[ours] / rate[theirs]:.2f} (goal 2)"
        )


def whole_process(catboost, frame, work):
    catboost.save_model(str(work / "catboost.cbm"))
    frame.head(100).to_csv(work / "rows.csv", index=False)
    commands = {
        "ours": ["-m", "classwright", "predict", "auto.model", "rows.csv"],
        "catboost": ["-c", CATBOOST_SCRIPT, "catboost.cbm", "rows.csv"],
    }
    calls = {
        name: lambda words=words: subprocess.run(
            [sys.executable, *words], cwd=work, check=True, stdout=subprocess.DEVNULL
        )
        for name, words in commands.items()
    }
    ours, theirs = median_seconds(calls, 5).values()
    print(f"whole process: {ours:.2f} s, CatBoost {theirs:.2f} s, ratio {ours / theirs:.2f} (goal 0.5)")


def main(arguments, work):
    frame, labels = load_table(arguments.folder, arguments.table)
    table = frame.assign(target=labels)
    default, compact = (our_model(work / f"{method}.model", table, method) for method in ("auto", "compact"))
    print(f"default {default}\ncompact {compact}")
    sample = frame.sample(min(len(frame), arguments.peer_rows), random_state=0)
    peers = {}
    for name, settings in {"catboost": {}, "realmlp-ce": {"n_epochs": 1}}.items():
        peer, ready = peers[name] = make_peer(name, frame, labels.max() + 1, arguments.jobs, **settings)
        peer.fit(ready(sample), labels[sample.index])
    catboost, ready = peers["catboost"]
    one_row(default, catboost, frame, ready)
    large_frame(
        default, compact, peers, frame.sample(arguments.rows, replace=True, random_state=0), arguments.jobs
    )
    whole_process(catboost, frame, work)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Parquet tables whose class column is `target`")
    parser.add_argument("--table", default="adult")
    parser.add_argument("--rows", type=int, default=200_000, help="in the large frame")
    parser.add_argument("--peer-rows", type=int, default=8000, help="that the peers learn from")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--models", type=Path, help="a folder that keeps our trained models between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments, arguments.models or Path(scratch))
