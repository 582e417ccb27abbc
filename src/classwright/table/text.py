"""The bytes of a text file as blocks of whole lines in UTF-8."""

import codecs
from collections.abc import Iterator
from typing import IO

from classwright.errors import InputError
from classwright.table.limits import MAX_LINE_BYTES

BLOCK_BYTES = 8 << 20


def text_blocks(stream: IO[bytes], name: str, encoding: str | None, notes: list[str]) -> Iterator[bytes]:
    """Every line ends with a line feed. An encoding that had to be guessed is added to `notes`."""
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    rest, first = b"", True
    while True:
        raw = stream.read(BLOCK_BYTES)
        last = len(raw) < BLOCK_BYTES
        if not last and b"\0" not in raw:
            raw += stream.readline(1 << 16)  # ending on a whole line saves copying the block
        if decoder is None and (not raw.isascii() or b"\0" in raw):
            encoding = _encoding_of(raw, name)
            decoder = codecs.getincrementaldecoder(encoding)()
            if encoding != "utf-8":
                notes.append(f"Read as {encoding} text; --encoding sets another.")
        try:
            block = rest + (decoder.decode(raw, last).encode() if decoder else raw)
        except UnicodeError:
            raise InputError(
                f"{name} is not all {encoding} text. Give its --encoding, or save it again as UTF-8."
            ) from None
        if b"\0" in block:
            raise _not_text(name)
        if first:
            block, first = block.removeprefix(codecs.BOM_UTF8), False
        if last:
            block, rest = block.rstrip(b"\x1a"), b""
        else:  # a CR at the very end may be half of a CRLF
            end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
            block, rest = block[:end], block[end:]
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(f"{name} has a line of over {MAX_LINE_BYTES:,} bytes, which is the limit.")
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if block:
            yield block if block.endswith(b"\n") else block + b"\n"
        if last:
            return


def _encoding_of(raw: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    guess = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if guess is None:
        raise _not_text(name)
    return codecs.lookup(guess.encoding).name


def _not_text(name: str) -> InputError:
    return InputError(
        f"{name} is not a table in a known format, nor text in UTF-8, UTF-16 or Windows-1252. "
        "Give its --encoding, or save it as CSV, xlsx or Parquet."
    )
