"""The real server, started by its command on a free loopback port."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classwright.server.description import MAX_BYTES, MAX_ROWS
from tests.models import make_orders, orders_model

ROWS = make_orders(64, seed=1).drop("risk").cast({"day": pl.String}).to_dicts()


@contextmanager
def serving(model, token=""):
    """A client of the server, which must log nothing after its address and end well on Ctrl-C."""
    command = [sys.executable, "-m", "classwright", "serve", model, "--port", "0"]
    environment = os.environ | {"CLASSWRIGHT_TOKEN": token}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline().decode())[0]
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.send_signal(signal.SIGINT)
        assert server.stdout.read() == b""
    assert server.returncode == 0


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("server") / "orders.model"
    orders_model().save(path)
    return path


@pytest.fixture(scope="module")
def client(model):
    with serving(model) as client:
        yield client


def test_concurrent_clients_each_get_their_own_answers(client):
    expected = orders_model().predict(pl.DataFrame(ROWS)).to_dicts()

    def ask(rows):
        return client.post("/predict", json={"rows": ROWS[rows]}).json()["predictions"]

    requests = [slice(start, start + size) for start in range(32) for size in (0, 1, 60)]
    with ThreadPoolExecutor(32) as pool:
        for rows, answer in zip(requests, pool.map(ask, requests), strict=True):
            assert answer == [pytest.approx(row, abs=1e-5) for row in expected[rows]]
    assert client.get("/health").status_code == 200


def test_odd_cells_are_answered_with_a_warning(client):
    row = ROWS[0] | {"age": "old", "shop": 7, "amount (€)": float("nan"), "notes": {"any": ["thing"]}}
    (prediction,) = client.post("/predict", content=json.dumps({"rows": [row]})).json()["predictions"]
    assert re.findall(r"(\w+):", prediction["warnings"]) == ["age", "shop"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 422, "body: Invalid JSON"),
        (b"\xff", 422, "body"),
        (b"[" * 5000, 422, "body"),
        (b'{"rows": [{"shop": "\\ud800"}]}', 422, "body"),
        ({"row": []}, 422, "rows: Field required"),
        ({"rows": [ROWS[0], 5]}, 422, "rows.1"),
        ({"rows": [ROWS[0], {"age": 1}]}, 422, r"rows\[1\].*'shop'"),
        ({"rows": [ROWS[0] | {"age": [1]}]}, 422, "'age'"),
        ({"rows": [{}] * (MAX_ROWS + 1)}, 413, "rows: at most 10,000"),
        (b" " * (MAX_BYTES + 1), 413, "bytes"),
        ([b" " * 2**20] * 9, 413, "bytes"),
    ],
    ids=lambda value: value if isinstance(value, str | int) else "",
)
def test_a_bad_request_is_refused_naming_the_field(client, body, status, cause):
    response = client.post("/predict", content=json.dumps(body) if isinstance(body, dict) else body)
    assert response.status_code == status
    assert re.search(cause, response.json()["detail"])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(cell=st.none() | st.booleans() | st.integers(-(10**400), 10**400) | st.floats() | st.text())
def test_any_plain_value_in_any_column_gets_probabilities(client, cell):
    response = client.post("/predict", content=json.dumps({"rows": [dict.fromkeys(ROWS[0], cell)]}))
    (prediction,) = response.json()["predictions"]
    assert sum(prediction[f"p_{label}"] for label in orders_model().classes) == pytest.approx(1)


def test_the_description_has_the_models_own_columns(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    assert schemas["Row"]["required"] == ["amount (€)", "age", "shop", "town", "day"]
    assert schemas["Prediction"]["required"] == list(orders_model().predict_one(ROWS[0]))[1:]
    assert schemas["Prediction"]["properties"]["prediction"]["enum"] == list(orders_model().classes)


@pytest.mark.parametrize(
    ("host", "status"), [("localhost:80", 200), ("[::1]:80", 200), ("other.invalid", 403)]
)
def test_without_a_token_only_loopback_names_are_answered(client, host, status):
    assert client.post("/predict", json={"rows": []}, headers={"Host": host}).status_code == status


def test_with_a_token_only_health_is_open(model):
    with serving(model, token="a long secret") as client:
        for shown, status in [("Bearer a long secret", 200), ("Bearer another", 401), ("", 401)]:
            headers = {"Authorization": shown, "Host": "scoring.invalid"}
            assert client.post("/predict", json={"rows": ROWS[:1]}, headers=headers).status_code == status
            assert client.get("/openapi.json", headers=headers).status_code == status
        assert client.get("/health").status_code == 200


def test_another_address_needs_a_token(model, cli, monkeypatch):
    monkeypatch.delenv("CLASSWRIGHT_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It tried to listen."))
    status, _, err = cli("serve", model, "--host", "0.0.0.0")
    assert status == 2
    assert "CLASSWRIGHT_TOKEN" in err


def test_a_port_in_use_is_named(model, client, cli):
    status, _, err = cli("serve", model, "--port", client.base_url.port)
    assert status == 2
    assert "--port" in err
