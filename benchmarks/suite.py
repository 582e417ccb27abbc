"""Log-loss, error and fit time beside the peers, on a folder of tables.

Every contestant gets a new process for each table and the same cores, so compiling is counted and
importing is not. A contestant is a peer's name or Classwright's settings, as in `effort=fast` or
`method=prune,coding=ovo`.
"""

import json
import multiprocessing
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import harness
import numpy as np
import pandas as pd

from classwright import NeuralClassifier


def _contestant(name, frame, classes, jobs):
    if name in harness.PEERS:
        return harness.make_peer(name, frame, classes, jobs)
    settings = dict(pair.split("=") for pair in name.split(","))
    return NeuralClassifier(n_jobs=jobs, **settings), lambda part: part


def _measure(arguments, table, name, folds):
    warnings.simplefilter("ignore")
    frame, labels = harness.load_table(arguments.folder, table)
    rows = []
    for train, test in harness.suite_folds(labels, arguments.seed)[:folds]:
        model, ready = _contestant(name, frame, labels.max() + 1, arguments.jobs)
        inputs = ready(frame.iloc[train])
        began = time.perf_counter()
        model.fit(inputs, labels[train])
        seconds = time.perf_counter() - began
        probabilities = np.zeros((len(test), labels.max() + 1))
        probabilities[:, np.unique(labels[train])] = model.predict_proba(ready(frame.iloc[test]))
        error = np.mean(probabilities.argmax(axis=1) != labels[test])
        weights = np.nan if name in harness.PEERS else model.model_.model.ensemble.weights
        rows.append((harness.log_loss(probabilities, labels[test]), error, seconds, weights))
    return dict(zip(("log_loss", "error", "seconds", "weights"), np.mean(rows, axis=0), strict=True))


def measure(arguments, table, name, folds):
    """The means over the table's first `folds` folds, from a process that has imported but not computed."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["classwright.estimator", "catboost", "pandas"])
    with ProcessPoolExecutor(1, context) as process:
        figures = process.submit(_measure, arguments, table, name, folds).result()
    print(table, name, *(f"{key} {value:.4f}" for key, value in figures.items()), flush=True)
    return figures


def measuring_parser(description):
    parser = harness.suite_parser(description)
    parser.add_argument("--folds", type=int, default=5, help="at most this many of each table's folds")
    parser.add_argument("--seed", type=int, default=0, help="of the folds; peers.csv holds the scores for 0")
    parser.add_argument("--jobs", type=int, default=multiprocessing.cpu_count())
    return parser


def run(arguments):
    recorded = harness.recorded_scores(arguments.folder, arguments.folds) if arguments.seed == 0 else {}
    tables = harness.table_names(arguments)
    results = {key: scores for key, scores in recorded.items() if key[0] in tables}
    for table in tables:
        for name in [*arguments.ours, *arguments.peers]:
            if arguments.quick_peers and (table, name) in recorded:
                results[table, name] = measure(arguments, table, name, 1) | recorded[table, name]
            else:
                results[table, name] = measure(arguments, table, name, arguments.folds)
    return pd.DataFrame(results).T.rename_axis(["table", "contestant"]).unstack()


def ratios(results, name, peer):
    pairs = {key: (results[key, name], results[key, peer]) for key in ("log_loss", "error", "seconds")}
    figures = {key: harness.ratio(*pair, 0 if key == "seconds" else 0.01) for key, pair in pairs.items()}
    return figures | {"wins": int(np.sum(np.less(*pairs["log_loss"])))}


def main():
    parser = measuring_parser(__doc__)
    parser.add_argument("--ours", nargs="+", default=["effort=normal"])
    parser.add_argument("--peers", nargs="*", default=["catboost"], choices=harness.PEERS)
    parser.add_argument(
        "--quick-peers",
        action="store_true",
        help="time peers on one fold, and take their scores from peers.csv",
    )
    parser.add_argument("--json", type=Path, help="where to keep the ratios, for plot.py")
    arguments = parser.parse_args()
    results = run(arguments)
    losses = results["log_loss"]
    peers = [name for name in losses if name not in arguments.ours]
    print(
        "\nLog-loss",
        losses.round(4).to_string(),
        "\nSeconds",
        results["seconds"].round(1).to_string(),
        sep="\n",
    )
    for peer in [peer for peer in ("catboost", "realmlp-ce") if peer in peers]:
        table = pd.DataFrame({name: ratios(results, name, peer) for name in losses if name != peer}).T
        print(f"\nRatio to {peer}", table.round(3).to_string(), sep="\n")
        if arguments.json and peer == "catboost":
            arguments.json.write_text(json.dumps(table.dropna().T.to_dict(), indent=1))
    for name in arguments.ours if peers else ():
        behind = (losses[name] + 0.01) / (losses[peers].min(axis=1) + 0.01)
        print(f"\n{name}, over 3% behind the table's best peer:", behind[behind > 1.03].round(3).to_dict())


if __name__ == "__main__":
    main()
