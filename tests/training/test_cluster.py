"""A real scheduler and two worker processes on loopback."""

import os
import signal
import socket
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import distributed
import joblib
import numpy as np
import polars as pl
import pytest

import classwright as cw
from classwright.training import cluster as clusters
from classwright.training.budget import Budget
from classwright.training.units import run_units
from tests.models import SMALL, fit, make_orders, orders_model, probabilities


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
        clusters.connect(client.scheduler.address).client.close()


class KillOnce(distributed.WorkerPlugin):
    """The first worker to finish a unit is killed before it can hand the result over."""

    def __init__(self, mark):
        self.mark = mark

    def transition(self, key, start, finish, **_):
        if str(key).startswith("_unit") and start == "executing":
            try:
                self.mark.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture(params=["whole", "a worker is killed"])
def address(request, client, tmp_path):
    client.wait_for_workers(2)
    if request.param == "whole":
        yield client.scheduler.address
        return
    client.register_plugin(KillOnce(tmp_path / "killed"), name="kill")
    yield client.scheduler.address
    assert (tmp_path / "killed").exists()


@dataclass
class Parcel:
    """Notes each process that unpacks it."""

    log: Path

    def __setstate__(self, state):
        self.__dict__ = state
        with self.log.open("a") as log:
            print(os.getpid(), file=log)


def where(*arguments):
    return arguments[-1], os.getpid()


def test_shared_data_goes_to_each_worker_once(client, tmp_path):
    results = run_units(
        where, range(20), Budget(cluster=client.scheduler.address), (Parcel(tmp_path / "log"),)
    )
    arrivals = Counter(map(int, (tmp_path / "log").read_text().split()))
    assert [task for task, _ in results] == list(range(20))
    assert {arrivals[pid] for _, pid in results} == {1}
    assert os.getpid() not in {pid for _, pid in results}


def test_the_estimator_honours_parallel_config(client):
    table = make_orders(400)
    estimator = cw.NeuralClassifier(method="fixed", hidden=(16,), effort="fast", random_state=0)
    local = estimator.fit(table[:, 1:-1], table["risk"]).predict_proba(table[:, 1:-1])
    with joblib.parallel_config("dask", client=client), distributed.get_task_stream(client) as tasks:
        remote = estimator.fit(table[:, 1:-1], table["risk"]).predict_proba(table[:, 1:-1])
    assert any(task["key"].startswith("_unit") for task in tasks.data)
    np.testing.assert_array_equal(remote, local)


def test_training_gives_the_local_model(address):
    table, options = make_orders(400), SMALL | {"epochs": None}
    assert fit(table, cluster=address, **options).predict(table).equals(fit(table, **options).predict(table))


def test_a_folder_is_scored_as_it_is_locally(address, cli, tmp_path):
    (tmp_path / "in").mkdir()
    for seed in range(8):
        make_orders(50, seed).write_parquet(tmp_path / "in" / f"{seed}.parquet")
    orders_model().save(tmp_path / "orders.model")
    files = [tmp_path / "orders.model", tmp_path / "in", "-o", tmp_path / "out.parquet"]
    assert cli("predict", *files, "--cluster", address)[0] == 0
    remote, local = pl.read_parquet(tmp_path / "out.parquet"), orders_model().predict(tmp_path / "in")
    assert remote["order_id"].equals(local["order_id"])
    np.testing.assert_array_equal(probabilities(remote), probabilities(local))


def test_an_address_with_no_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.2)
    with socket.socket() as held, pytest.raises(cw.InputError, match="No Dask scheduler answers"):
        held.bind(("127.0.0.1", 0))
        clusters.connect(f"tcp://127.0.0.1:{held.getsockname()[1]}")


def test_a_worker_with_another_version_is_refused(client, monkeypatch):
    monkeypatch.setattr(clusters, "__version__", "99.0")
    with pytest.raises(cw.InputError, match=r"does not have Classwright 99\.0"):
        run_units(where, [0], Budget(cluster=client.scheduler.address))
