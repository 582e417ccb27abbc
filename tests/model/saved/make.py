"""Writes a model file of today's format, and rows with its predictions: python -m tests.model.saved.make

Run it once for each new format. The files of a released format are never made again: later releases must
keep reading them.
"""

from pathlib import Path

import classwright as cw
from classwright.model.file import FORMAT
from tests.models import make_orders

if __name__ == "__main__":
    path = Path(__file__).with_name(f"format_{FORMAT}.model")
    options = {"method": "fixed", "hidden": 4, "effort": "fast", "missing": "-999", "coverage": 0.9}
    model = cw.train(make_orders(400), target="risk", **options).model
    model.save(path)
    rows = make_orders(20, seed=1)
    model.predict_file(rows, path.with_suffix(".jsonl"), keep=model.columns)
