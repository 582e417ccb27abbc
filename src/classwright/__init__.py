"""Neural classifiers for tables: `train`, `load` and `NeuralClassifier`."""

import importlib
from typing import TYPE_CHECKING, Any

from classwright.errors import InputError

if TYPE_CHECKING:
    from classwright.estimator import NeuralClassifier
    from classwright.workflow.checking import check
    from classwright.workflow.classifier import load
    from classwright.workflow.comparing import compare
    from classwright.workflow.training import train

__version__ = "0.1.0"
__all__ = ["InputError", "NeuralClassifier", "check", "compare", "load", "train"]

# Imported on first use, so that predicting never pays for JAX and scikit-learn.
_HOMES = {
    "NeuralClassifier": "estimator",
    "check": "workflow.checking",
    "compare": "workflow.comparing",
    "load": "workflow.classifier",
    "train": "workflow.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
