"""Every block of the tutorials runs, and gives what the text around it says."""

import re
import shlex
from pathlib import Path

import polars as pl
import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture
def follow(cli, capsys, tmp_path, monkeypatch):
    """Runs a page's blocks in an empty folder, and returns what each printed."""
    monkeypatch.chdir(tmp_path)

    def run(page):
        printed, names = [], {}
        for language, block in re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
            if language == "python":
                exec(block, names)
                printed.append(capsys.readouterr().out)
            else:
                program, *arguments = shlex.split(block.replace("\\\n", ""))
                status, out, err = cli(*arguments)
                assert (program, status) == ("classwright", 0), err
                printed.append(out)
        return printed

    return run


def test_the_credit_tutorial(follow):
    _, checked, trained, ruled, _, drifted = follow("tutorial-credit.md")
    assert re.search(r"Audit\n  - leak: .*'collections_fee'", checked)
    leading = re.findall(r"^  (\w+) +[\d.]+% +#", trained, re.MULTILINE)
    assert "800 rows" in trained and set(leading[:3]) == {"debt_ratio", "late_payments", "years_in_job"}
    assert "Mean cost" in ruled and "Confusion matrix" in ruled
    assert {"loan_id", "prediction", "p_bad", "reason_2"} <= set(pl.read_csv("decisions.csv").columns)
    assert "'debt_ratio'" in drifted.partition("Verdict")[2]


def test_the_medical_tutorial(follow):
    _, trained, recomputed, refused, case = follow("tutorial-medical.md")
    assert all(words in trained for words in ("cross-validation", "Certified", "auc>=0.97 is met"))
    assert re.search(rf"AUC +{recomputed.split()[1]}", trained)
    assert "No promise is made" in refused and "299" in refused
    assert case.startswith("malignant False")
