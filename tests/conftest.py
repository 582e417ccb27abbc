"""Generated tables that many tests share, and the command line run in this process."""

import os

import numpy as np
import polars as pl
import pytest

import classwright
from classwright.cli.main import main

QUICK = {"method": "fixed", "hidden": 8, "epochs": 8}
QUICK_FLAGS = [f"--{name}={value}" for name, value in QUICK.items()]


def pytest_configure(config):
    """Tests and the processes that they start share compiled programs, away from the user's own cache."""
    cache = config.rootpath / ".pytest_cache" / "home"
    os.environ["XDG_CACHE_HOME"] = str(cache)
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache / "jax"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")


def make_loans(rows, seed=0):
    """`debt` and `income` drive `status`, `region` a little; `noise` does not. A third are bad."""
    random = np.random.default_rng(seed)
    income, debt, noise = random.normal(size=(3, rows))
    region = random.choice(["north", "south", "east"], rows)
    risk = 2.5 * debt - 1.5 * income + (region == "south") - 1.8 + random.logistic(size=rows)
    return pl.DataFrame(
        {
            "loan_id": [f"L{seed}-{row:06}" for row in range(rows)],
            "income": np.round(40_000 + 9_000 * income, 2),
            "debt": np.round(0.4 + 0.1 * debt, 4),
            "noise": np.round(noise, 4),
            "region": region,
            "status": np.where(risk > 0, "bad", "good"),
        }
    )


@pytest.fixture(scope="session")
def loans():
    """Small enough to be scored by outer cross-validation."""
    return make_loans(600)


@pytest.fixture(scope="session")
def many_loans():
    """Large enough for a test part."""
    return make_loans(3000, seed=1)


@pytest.fixture(scope="session")
def trained(many_loans):
    """A result to read, never to change."""
    return classwright.train(many_loans, "status", **QUICK)


@pytest.fixture
def cli(capsys):
    """Runs a command, and returns its exit status, standard output and standard error."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
