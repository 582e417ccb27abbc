"""What is needed to repeat a run: the data's hash, the options and the versions. None holds a path."""

import hashlib
import os
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from classwright.arrays import Floats
from classwright.table.copies import fingerprints

LIBRARIES = ("classwright", "jax", "optax", "numpy", "polars", "scikit-learn")
WITHOUT_EFFECT = (
    "jobs",
    "cluster",
    "output",
    "report",
    "predictions",
)  # the model is the same whatever they are
TABLES = ("costs", "test_table")


def data_hash(source: Any, values: Floats) -> str:
    """The SHA-256 of a file, as `sha256sum` gives it; for a frame or a stream, that of its inputs."""
    if isinstance(source, str | os.PathLike) and (path := Path(source).expanduser()).is_file():
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    return hashlib.sha256(fingerprints(values).tobytes()).hexdigest()


def recorded(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as plain JSON values, in a fixed order."""

    def plain(name: str, value: Any) -> Any:
        if name in TABLES:
            return Path(value).name if isinstance(value, str | os.PathLike) else "(given in Python)"
        if name == "hidden":
            return ",".join(map(str, value)) or "0"
        return (
            list(value)
            if isinstance(value, tuple)
            else value
            if type(value) in (int, float, bool)
            else str(value)
        )

    return {name: plain(name, value) for name, value in sorted(options.items()) if name not in WITHOUT_EFFECT}


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
