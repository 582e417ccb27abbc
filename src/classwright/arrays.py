"""Names for the array types in signatures."""

from typing import Any, TypeAlias

import numpy as np

# Bare `np.ndarray` at run time, which is what the model file's decoder dispatches on.
Floats: TypeAlias = np.ndarray
Integers: TypeAlias = np.ndarray
Flags: TypeAlias = np.ndarray

# An array of NumPy, JAX or ndonnx, and the array API namespace that it belongs to.
Array: TypeAlias = Any
Namespace: TypeAlias = Any
