"""Output files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from classwright.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[object] = ()) -> None:
    """Refuse, before any work is done, an output that cannot be written or would replace an input.

    Of `inputs` only the paths count, so frames and None may be among them.
    """
    target = _real(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}. Create it first.")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: permission denied. Choose another name or folder.")
    for source in inputs:
        if not isinstance(source, str | os.PathLike):
            continue
        if _same_file(target, _real(source)):
            raise InputError(f"Writing {path} would replace {source}. Choose another name for the output.")
        if target.is_relative_to(_real(source)):
            raise InputError(
                f"{path} would be read as part of the folder {source}. Write it outside that folder."
            )


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose bytes become `path` only when the block ends well. An older file stays until then."""
    check_output(path)
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():  # /dev/null must not be replaced by a file
            with open(path, "wb") as stream:
                yield stream
        else:
            with _replacing(_real(path)) as stream:
                yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Make room, or choose another folder."
        ) from error


def write_bytes(path: PathLike, data: bytes) -> None:
    with atomic_write(path) as stream:
        stream.write(data)


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".classwright-{secrets.token_hex(8)}.part")
    nameless = _open_nameless(target.parent)
    try:
        with open(draft, "xb") if nameless is None else open(nameless, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            if nameless is not None:
                # Only with a folder's descriptor does Python ask the kernel to follow the link in /proc.
                os.link(f"/proc/self/fd/{nameless}", draft, src_dir_fd=nameless)
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _open_nameless(folder: Path) -> int | None:
    """A file that vanishes with the process, even a killed one, where the system offers that."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _same_file(first: Path, second: Path) -> bool:
    return first == second or (first.exists() and second.exists() and first.samefile(second))
