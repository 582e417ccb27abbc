"""Training rows a second on one core beside scikit-learn and eager PyTorch; `auto` on one core and two.

Each time is the best of three fits, so compiled. The time of a one-pass fit is subtracted for everyone, which
leaves the training alone. Linux only: cores are chosen by affinity.
"""

import argparse
import multiprocessing
import os
import time
import timeit
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise

SHAPES = [((20, 32, 32, 2), 32), ((40, 128, 128, 4), 128), ((100, 256, 256, 10), 256)]


def _ours(x, y, sizes, batch, passes):
    from classwright import NeuralClassifier

    settings = {
        "hidden": sizes[1:-1],
        "batch_size": batch,
        "epochs": passes,
        "activation": "relu",
        "n_jobs": 1,
    }
    NeuralClassifier(method="fixed", scaling="standard", **settings).fit(x, y)


def _scikit(x, y, sizes, batch, passes):
    from sklearn.neural_network import MLPClassifier

    MLPClassifier(sizes[1:-1], batch_size=batch, max_iter=passes, n_iter_no_change=passes).fit(x, y)


def _torch(x, y, sizes, batch, passes):
    import torch

    x, y = torch.from_numpy(x), torch.from_numpy(y)
    layers = [part for pair in pairwise(sizes) for part in (torch.nn.Linear(*pair), torch.nn.ReLU())]
    network = torch.nn.Sequential(*layers[:-1])
    adam = torch.optim.Adam(network.parameters())
    for _ in range(passes):
        for rows in torch.randperm(len(x)).split(batch):
            adam.zero_grad()
            torch.nn.functional.cross_entropy(network(x[rows]), y[rows]).backward()
            adam.step()


def throughput(fit, sizes, batch, passes):
    from sklearn.datasets import make_classification

    x, y = make_classification(8192, sizes[0], n_informative=10, n_classes=sizes[-1], random_state=0)
    x = x.astype("float32")
    short, long = (
        min(timeit.repeat(partial(fit, x, y, sizes, batch, n), number=1, repeat=3)) for n in (1, 1 + passes)
    )
    return len(x) * passes / (long - short)


def auto_seconds(rows):
    from sklearn.datasets import make_classification

    from classwright import NeuralClassifier

    x, y = make_classification(rows, 30, n_informative=10, n_classes=3, flip_y=0.1, random_state=0)
    times = []
    for _ in range(3):
        began = time.perf_counter()
        NeuralClassifier(n_jobs=len(os.sched_getaffinity(0))).fit(x, y)
        times.append(time.perf_counter() - began)
    return times[0], min(times[1:])


def _confine(cores):
    warnings.simplefilter("ignore")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])


def on_cores(cores, function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _confine, (cores,)) as process:
        return process.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passes", type=int, default=20)
    parser.add_argument("--rows", type=int, default=8000, help="of the table for `auto`")
    arguments = parser.parse_args()
    for sizes, batch in SHAPES:
        ours, scikit, torch = (
            on_cores(1, throughput, fit, sizes, batch, arguments.passes) for fit in (_ours, _scikit, _torch)
        )
        print(
            f"{'-'.join(map(str, sizes))}, batch {batch}: Classwright {ours:,.0f}, "
            f"scikit-learn {scikit:,.0f}, PyTorch {torch:,.0f} rows/s; {ours / max(scikit, torch):.1f}x",
            flush=True,
        )
    one, two = (on_cores(cores, auto_seconds, arguments.rows) for cores in (1, 2))
    for label, slow, fast in zip(("compiling included", "compiled"), one, two, strict=True):
        print(f"auto, {label}: {slow:.1f} s on one core, {fast:.1f} s on two; {slow / fast:.2f}x")


if __name__ == "__main__":
    main()
