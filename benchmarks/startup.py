"""How long a user waits for `--help`, a second `demo`, and `train` under `--time-limit`."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CLASSWRIGHT = [sys.executable, "-m", "classwright"]


def seconds(command, folder, repeats=1):
    """The quickest of the runs, with a compile cache of their own."""
    environment = os.environ | {"XDG_CACHE_HOME": folder}
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - began)
    return min(times)


def under_limit(table, target, effort, limit):
    """The seconds that `train` takes with nothing compiled, and its model's log-loss on the test part."""
    options = ["--target", target, "--effort", effort, f"--time-limit={limit}", "--report", "report.html"]
    with tempfile.TemporaryDirectory() as folder:
        took = seconds([*CLASSWRIGHT, "train", table.resolve(), "-o", "model", *options], folder)
        shown = subprocess.check_output([*CLASSWRIGHT, "show", "model", "--json"], cwd=folder)
    return took, json.loads(shown)["test"]["log_loss"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--table", type=Path, help="train on this table under each limit, instead of the demo"
    )
    parser.add_argument("--target", default="target")
    parser.add_argument("--limits", type=float, nargs="+", default=[5, 10, 30])
    parser.add_argument("--effort", default="best")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.table:
        for limit in arguments.limits:
            took, loss = under_limit(arguments.table, arguments.target, arguments.effort, limit)
            allowed = limit + max(2, limit / 10)
            print(f"--time-limit {limit:g}: {took:.1f} s of {allowed:.1f}; log-loss {loss:.4f}", flush=True)
        return
    with tempfile.TemporaryDirectory() as folder:
        print(f"--help: {seconds([*CLASSWRIGHT, '--help'], folder, 5):.3f} s")
        imports = seconds([sys.executable, "-c", "import jax, sklearn"], folder, arguments.repeats)
        first = seconds([*CLASSWRIGHT, "demo"], folder)
        second = seconds([*CLASSWRIGHT, "demo"], folder, arguments.repeats)
        print(f"import jax, sklearn: {imports:.2f} s; first demo: {first:.2f} s; second demo: {second:.2f} s")
        print(f"second demo / imports: {second / imports:.2f}")


if __name__ == "__main__":
    main()
