"""The real server under concurrent clients on loopback: its rate, latency, and any wrong answer."""

import argparse
import http.client
import json
import os
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

import classwright as cw


def client(port, cases, seed, until):
    """One connection that asks for one row at a time. Each request's seconds, and how many went wrong."""
    connection, choose = http.client.HTTPConnection("127.0.0.1", port), random.Random(seed).choice
    seconds, errors, wrong = [], 0, 0
    while (start := time.perf_counter()) < until:
        body, expected = choose(cases)
        connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = json.loads(response.read())
        seconds.append(time.perf_counter() - start)
        if response.status != 200:
            errors += 1
        else:
            wrong += any(abs(answer["predictions"][0][name] - p) > 1e-5 for name, p in expected.items())
    return seconds, errors, wrong


def main(arguments):
    model = cw.load(arguments.model)
    rows = pl.read_parquet(arguments.table, columns=list(model.columns), n_rows=1000)
    expected = model.predict(rows).select(pl.selectors.starts_with("p_")).to_dicts()
    bodies = [json.dumps({"rows": [row]}, default=str).encode() for row in rows.to_dicts()]
    cases = list(zip(bodies, expected, strict=True))
    command = [sys.executable, "-m", "classwright", "serve", arguments.model, "--port", "0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, env=os.environ | {"CLASSWRIGHT_TOKEN": ""}
    ) as server:
        try:
            port = int(re.search(rb":(\d+)", server.stderr.readline())[1])
            client(port, cases, 0, time.perf_counter() + 1)  # warms the server up
            until = time.perf_counter() + arguments.seconds
            with ThreadPoolExecutor(arguments.clients) as pool:
                runs = pool.map(lambda seed: client(port, cases, seed, until), range(arguments.clients))
                seconds, errors, wrong = zip(*runs, strict=True)
        finally:
            server.terminate()
    seconds = np.concatenate(seconds)
    median, slow = np.percentile(seconds, [50, 99]) * 1000
    print(
        f"{arguments.clients} clients for {arguments.seconds:g} s: {len(seconds) / arguments.seconds:,.0f} "
        f"requests/s, median {median:.1f} ms, 99th percentile {slow:.1f} ms, {sum(errors)} errors, "
        f"{sum(wrong)} wrong answers"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a file that `classwright train` wrote")
    parser.add_argument("table", help="a Parquet table with the model's columns")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    main(parser.parse_args())
