"""What diagnosis and the report add to training. They may add 30% or 3 seconds, whichever is more.

Each table has a new process, so that the report's imports and templates count. Diagnosis is all that follows
the last training: scores with their intervals, curves, influence, effects and advice.
"""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import suite_parser, table_names


def measure(table, effort):
    from classwright.workflow.training import run_training

    began = {}

    def note(stage, share):
        began.setdefault(stage, time.perf_counter())

    result = run_training(table, {"target": "target", "effort": effort}, progress=note)
    diagnosed = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        result.report(report := Path(folder) / "report.html")
        seconds, size = time.perf_counter() - diagnosed, report.stat().st_size
    return began["Diagnosing"] - began["Reading"], diagnosed - began["Diagnosing"], seconds, size


def main():
    parser = suite_parser(__doc__)
    parser.add_argument("--effort", default="normal", choices=["fast", "normal", "best"])
    arguments = parser.parse_args()
    print(
        f"{'table':24} {'training':>9} {'diagnosis':>10} {'report':>8} {'size':>8} {'of the allowance':>17}"
    )
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name in table_names(arguments):
            run = pool.submit(measure, arguments.folder / f"{name}.parquet", arguments.effort)
            training, diagnosis, report, size = run.result()
            used = (diagnosis + report) / max(0.3 * training, 3)
            times = f"{training:8.1f}s {diagnosis:9.2f}s {report:7.2f}s"
            print(f"{name:24} {times} {size / 1000:6.0f}kB {used:17.0%}")


if __name__ == "__main__":
    main()
