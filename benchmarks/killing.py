"""Kills `train` and `predict` at moments spread over their run, and fills their disk, and counts the damage.

After each, the output must be the older file or the whole new one, with nothing else left in its folder.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from memory import generated


def run(words, output, seconds=None, room=None):
    """What the output holds afterwards, or None if its folder holds anything else."""
    output.write_bytes(b"older")
    limit = room and (lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = [sys.executable, "-m", "classwright", *words, "-o", output]
    with subprocess.Popen(command, preexec_fn=limit, **quiet) as process:
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            process.kill()
    return output.read_bytes() if list(output.parent.iterdir()) == [output] else None


def trial(words, output, kills):
    output.parent.mkdir()
    run(words, output)  # fills the caches
    start = time.perf_counter()
    whole = run(words, output)
    seconds = time.perf_counter() - start
    if whole == b"older":
        sys.exit(f"classwright {words[0]} failed")
    # Closer together toward the end, where the output is written.
    ends = [run(words, output, seconds * ((kill + 1) / kills) ** 0.5) for kill in range(kills)]
    ends.append(run(words, output, room=len(whole) // 2))
    older, new = ends.count(b"older"), ends.count(whole)
    print(
        f"{words[0]} {output.suffix}: older file {older}, new file {new}, damaged {len(ends) - older - new}"
    )
    return whole


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=10, help="of each command")
    parser.add_argument("--rows", type=int, default=500_000, help="to score")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        small, large = (
            generated(work / "small.csv", 3000, 10),
            generated(work / "large.parquet", arguments.rows, 10),
        )
        training = ["train", small, "--target", "target", "--method", "fixed"]
        (work / "model").write_bytes(trial(training, work / "train" / "out.model", arguments.kills))
        for kind in ("csv", "parquet"):
            trial(["predict", work / "model", large], work / kind / f"out.{kind}", arguments.kills)
