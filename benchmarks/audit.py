"""Time `classwright check` beside the reading alone, and see how its time and memory grow with the rows."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(path: Path) -> dict[str, float]:
    """What `check` does. Loading the audit's libraries counts against it."""
    from classwright.table.learning import learn
    from classwright.table.options import ColumnOptions

    start = time.perf_counter()
    table = learn(path, ColumnOptions(target="outcome"))
    read = time.perf_counter()
    from classwright.diagnosis.audit.audit import audit

    audit(table)
    end = time.perf_counter()
    return {"reading": read - start, "check": end - start, "peak": peak_megabytes()}


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def in_new_process(*arguments: object) -> str:
    command = [sys.executable, "-m", "benchmarks.audit", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--write", type=Path, help="only write the table to this file")
    parser.add_argument("--measure", type=Path, help="only measure this file")
    arguments = parser.parse_args()
    if arguments.write:
        from benchmarks.reading import mixed_table

        mixed_table(arguments.rows).write_csv(arguments.write)
        return
    if arguments.measure:
        print(json.dumps(measure(arguments.measure)))
        return

    runs = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in (arguments.rows // 10, arguments.rows):
            path = Path(folder) / "mixed.csv"
            in_new_process("--write", path, "--rows", rows)  # a child would inherit this process's peak
            runs.append(run := json.loads(in_new_process("--measure", path)))
            print(
                f"{rows:>10,} rows: reading {run['reading']:.2f} s, check {run['check']:.2f} s "
                f"({run['check'] / run['reading']:.1f}x the reading), peak {run['peak']:.0f} MB"
            )
    small, large = runs
    time_ratio, memory_ratio = (large[key] / small[key] for key in ("check", "peak"))
    print(f"ten times the rows: {time_ratio:.1f}x the time, {memory_ratio:.1f}x the memory")


if __name__ == "__main__":
    main()
