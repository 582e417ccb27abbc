import io
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from tests.models import make_orders, orders_model, probabilities

COMMAND = [sys.executable, "-m", "classwright", "predict", "orders.model"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    orders_model().save("orders.model")
    make_orders(2000, seed=1).write_csv("orders.csv")
    return tmp_path


def test_predictions_go_to_standard_output_with_formulas_neutralised(cli):
    status, out, err = cli("predict", "orders.model", "orders.csv", "--keep", "shop")
    found = pl.read_csv(io.StringIO(out))
    assert (status, err) == (0, "")
    assert "'=phone" in found["shop"]
    np.testing.assert_allclose(probabilities(found), probabilities(orders_model().predict("orders.csv")))
    assert ",=phone," in cli("predict", "orders.model", "orders.csv", "--keep", "shop", "--verbatim")[1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["orders.csv", "-o", "orders.csv"], "would replace"),
        (["orders.csv", "-o", "orders.model"], "would replace"),
        ([".", "-o", "out.csv"], "part of the folder"),
        (["orders.csv", "-o", "out.pdf"], "format"),
        (["orders.csv", "-o", "out.csv", "--keep", "shoop"], "Did you mean 'shop'"),
        (["absent.csv", "-o", "out.parquet"], "no file"),
    ],
)
def test_bad_usage_exits_with_2_and_changes_no_file(cli, folder, arguments, cause):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    status, out, err = cli("predict", "orders.model", *arguments)
    assert (status, out) == (2, "")
    assert cause in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_reader_that_leaves_early_causes_no_noise_and_nothing_heavy_is_imported():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "orders.csv", "--reasons", "1"]
    with open("log", "w") as log, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process:
        assert process.stdout.readline().startswith(b"order_id,prediction")
        process.stdout.close()
    with open("log") as log:
        lines = log.read().splitlines()
    assert process.returncode == 141
    assert all(line.startswith("import time:") for line in lines)
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert not imported & {"jax", "sklearn", "scipy", "pandas", "joblib"}


def test_killed_while_writing_it_leaves_only_the_older_output(folder):
    (folder / "out.csv").write_text("older")
    before = set(folder.iterdir())
    header, body = (folder / "orders.csv").read_bytes().split(b"\n", 1)
    with subprocess.Popen([*COMMAND, "-", "-o", "out.csv"], stdin=subprocess.PIPE) as process:
        # A pipe holds little, so the command has scored and written early batches once this returns.
        process.stdin.write(header + b"\n" + body * (25 * 2**20 // len(body)))
        process.stdin.flush()
        process.kill()
    assert (folder / "out.csv").read_text() == "older"
    assert set(folder.iterdir()) == before
