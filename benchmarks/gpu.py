"""The same trainings on the processor and on a GPU: the time of each, and how far their answers differ.

It needs the `cuda` extra. The second fit on a device finds its programs compiled.
"""

import argparse
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor

import harness
import numpy as np
from sklearn.datasets import make_classification

TESTED = 10_000


def _fit(platform, x, y, effort):
    os.environ["JAX_PLATFORMS"] = platform  # before JAX is imported
    from classwright import NeuralClassifier

    seconds = []
    for _ in range(2):
        began = time.perf_counter()
        model = NeuralClassifier(effort=effort).fit(x[TESTED:], y[TESTED:])
        seconds.append(time.perf_counter() - began)
    return seconds, model.predict_proba(x[:TESTED])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[2000, 200_000])
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--platforms", nargs=2, default=["cpu", "cuda"])
    arguments = parser.parse_args()
    for rows in arguments.rows:
        x, y = make_classification(rows + TESTED, 50, n_informative=15, n_classes=4, random_state=0)
        answers = []
        for platform in arguments.platforms:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                (first, second), answer = process.submit(_fit, platform, x, y, arguments.effort).result()
            answers.append(answer)
            loss = harness.log_loss(answer, y[:TESTED])
            print(f"{rows:,} rows, {platform}: {first:.1f} s, then {second:.1f} s; log-loss {loss:.4f}")
        same = np.mean(answers[0].argmax(axis=1) == answers[1].argmax(axis=1))
        gap = np.abs(answers[0] - answers[1]).mean()
        print(f"{same:.1%} of the decisions agree; probabilities differ by {gap:.4f} on average")


if __name__ == "__main__":
    main()
