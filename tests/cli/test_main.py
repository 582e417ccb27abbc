import json
import os
import pty
import signal
import subprocess
import sys
from importlib.metadata import version

import polars as pl
import pytest

from classwright import load
from classwright.cli.main import COMMANDS
from tests.conftest import QUICK_FLAGS


@pytest.fixture
def folder(tmp_path, monkeypatch, many_loans, loans, trained):
    monkeypatch.chdir(tmp_path)
    many_loans.write_csv("loans.csv")
    loans.write_csv("new.csv")
    trained.model.save("old.model")
    return tmp_path


def test_help_lists_the_commands_and_the_version_is_the_package_s(cli):
    status, out, _ = cli()
    assert status == 0 and all(name in out for name in COMMANDS)
    assert cli("--version")[1] == f"classwright {version('classwright')}\n"


def test_each_command_prints_text_or_one_json_object(cli, folder):
    commands = {
        "findings": ["check", "loans.csv", "--target", "status"],
        "columns": ["check", "loans.csv"],
        "baseline": [
            "train",
            "loans.csv",
            "--target",
            "status",
            "-o",
            "m",
            "--report",
            "t.html",
            *QUICK_FLAGS,
        ],
        "drift": ["evaluate", "m", "new.csv", "--by", "region", "--report", "e.html"],
        "expected": ["rule", "m", "-o", "m2", "--coverage", "0.9", "--calibrate", "new.csv"],
        "network": ["show", "m2"],
        "alternatives": ["compare", "new.csv", "--target", "status", "--vary", "coding", *QUICK_FLAGS],
    }
    for key, command in commands.items():
        status, out, err = cli(*command, "--json")
        assert (status, err) == (0, "") and key in json.loads(out)
        status, out, err = cli(*command)
        assert (status, err) == (0, "") and 3 < len(out.splitlines()) < 50
    assert all(
        words in cli("show", "m2")[1] for words in ("Certified", "600 held-back", "No row of the table")
    )
    reference = json.loads(cli("show", "m", "--json")[1])["reference"]
    typical = load("m").predict_one(reference["row"])
    assert [typical[f"p_{name}"] for name in reference["probabilities"]] == pytest.approx(
        list(reference["probabilities"].values()), abs=1e-5
    )
    assert (folder / "t.html").stat().st_size and (folder / "e.html").stat().st_size


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train absent.csv --target status -o old.model", "absent.csv"),
        ("train loans.csv --target Statsu -o old.model", "status"),
        ("train loans.csv -o old.model", "--target"),
        ("train loans.csv --target status", "-o"),
        ("train loans.csv --target income -o old.model", "continuous"),
        ("train loans.csv --target status -o no/such/folder", "no folder"),
        ("train loans.csv --target status -o loans.csv", "would replace"),
        ("train loans.csv --target status -o old.model --report old.model", "would replace"),
        ("train loans.csv --target status -o old.model --predictions rows.pdf", ".parquet"),
        ("train loans.csv --target status -o old.model --method deep", "cascade"),
        ("train loans.csv --target status -o old.model --test 20", "--test takes"),
        ("train loans.csv --target status -o old.model --test 0.1 --test-table new.csv", "one of them"),
        ("train loans.csv --target status -o old.model --require accuracy", "--require"),
        ("train loans.csv --target status -o old.model --threshold 0.3 --min-recall 0.9", "only one"),
        ("train loans.csv --target status -o old.model --fast", "--fast"),
        ("compare loans.csv --target status --vary colour", "--vary takes"),
        ("evaluate old.model new.csv --report new.csv", "would replace"),
        ("show loans.csv", "loans.csv"),
        ("rule old.model -o old.model --costs absent.csv", "absent.csv"),
    ],
)
def test_bad_input_exits_with_2_and_changes_no_file(cli, folder, arguments, cause):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    status, out, err = cli(*arguments.split())
    assert (status, out) == (2, "") and cause in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_an_unmet_requirement_exits_with_3_and_still_writes_the_model(cli, folder):
    command = ["train", "loans.csv", "--target", "status", "-o", "m", "--require", "accuracy>=0.99"]
    status, out, err = cli(*command, *QUICK_FLAGS)
    assert status == 3 and "accuracy>=0.99 is not met" in out and "Advice" in out and "not met" in err
    assert cli("show", "m")[0] == 0


def test_a_column_s_name_cannot_repaint_the_terminal(cli, folder, loans):
    loans.rename({"region": "\x1b[2J[red]region"}).with_columns(pl.col("status") + "\x07").write_csv(
        "odd.csv"
    )
    status, out, _ = cli("check", "odd.csv", "--target", "status")
    assert status == 0 and "[red]region" in out and not {"\x1b", "\x07"} & set(out)


def test_a_terminal_shows_progress_and_ctrl_c_stops_cleanly(folder):
    before = set(folder.iterdir())
    screen, terminal = pty.openpty()
    command = ["train", "loans.csv", "--target", "status", "-o", "m", *QUICK_FLAGS, "--epochs=1000000"]
    # A test run in the background ignores Ctrl-C, and its children would too.
    code = "import signal as s; s.signal(s.SIGINT, s.default_int_handler); import classwright.__main__"
    process = subprocess.Popen(
        [sys.executable, "-c", code, *command],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(terminal)
    shown = b""
    try:
        while shown.count(b"Training") < 3:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        while b"Stopped" not in shown:
            shown += os.read(screen, 4096)
        assert process.wait(120) == 130
    finally:
        process.kill()
        os.close(screen)
    assert b"Traceback" not in shown and set(folder.iterdir()) == before


def test_the_demo_writes_a_model_and_a_report(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, _ = cli("demo", "--json")
    assert status == 0 and json.loads(out)["test"]["accuracy"] > 0.95
    assert {path.name for path in tmp_path.iterdir()} == {"classwright-demo.model", "classwright-demo.html"}
