"""Keeping compiled programs between runs. Only the command line does: a library leaves settings alone."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def keep_compiled_programs(folder: Path | None = None) -> None:
    """Call before JAX is imported, which reads these variables once."""
    os.environ.setdefault(
        "JAX_COMPILATION_CACHE_DIR", str(folder or user_cache_path("classwright") / "compiled")
    )
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
