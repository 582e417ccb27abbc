"""The model file: one safetensors file, whose header holds the model's tree as JSON.

Each array of the tree is a tensor, and the tree names it. Nothing in the file is run when it is read.
"""

import hashlib
import os
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from classwright import __version__
from classwright.errors import InputError
from classwright.files import PathLike, write_bytes
from classwright.model.model import Model

FORMAT = 1
KEY = "classwright"  # the only metadata key: safetensors would write several in random order


class Version(msgspec.Struct):
    """The fields that every format, present or future, has."""

    format: int
    written_by: str


class Header(Version):
    checksum: str
    model: msgspec.Raw


def save_model(model: Model, path: PathLike) -> None:
    arrays: dict[str, np.ndarray] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"A model file cannot hold a {type(value).__name__}.")
        name = str(len(arrays))
        arrays[name] = np.asarray(value, order="C")  # safetensors scrambles any other order
        return name

    tree = msgspec.json.encode(model, enc_hook=set_aside)
    header = Header(FORMAT, __version__, "", msgspec.Raw(tree))
    header.checksum = _checksum(header, arrays)
    write_bytes(path, safetensors.numpy.save(arrays, {KEY: msgspec.json.encode(header).decode()}))


def load_model(path: PathLike) -> Model:
    try:
        text, arrays = _read(path)
        written = msgspec.json.decode(text, type=Version)
        if written.format > FORMAT:
            raise InputError(
                f"{path} has model format {written.format}, and this version reads up to format {FORMAT}. "
                f"It needs Classwright {written.written_by} or newer."
            )
        header = msgspec.json.decode(text, type=Header)
        if header.checksum != _checksum(header, arrays):
            raise _damaged(path, "its checksum does not match")
        return msgspec.json.decode(header.model, type=Model, dec_hook=lambda _, name: arrays[name])
    except (safetensors.SafetensorError, msgspec.DecodeError, KeyError, TypeError) as error:
        raise _damaged(path, str(error)) from error


def _read(path: PathLike) -> tuple[str, dict[str, np.ndarray]]:
    path = os.path.expanduser(path)
    try:
        # Opened here first because the library's own errors do not say why a file will not open.
        with open(path, "rb"), safetensors.safe_open(path, framework="numpy") as file:
            metadata = file.metadata() or {}
            if KEY not in metadata:
                raise _damaged(path, "it holds no Classwright header")
            return metadata[KEY], {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise InputError(
            f"Cannot read the model {path}: {error.strerror or error}. Name a file that `train` wrote."
        ) from error


def _checksum(header: Header, arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(f"{header.format} {header.written_by} ".encode() + bytes(header.model))
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode())
        digest.update(array.data)
    return digest.hexdigest()


def _damaged(path: PathLike, cause: str) -> InputError:
    return InputError(
        f"{path} is not a Classwright model, or is cut short or altered ({cause}). "
        "Check the name, copy the file again, or train again."
    )
