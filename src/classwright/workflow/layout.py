"""Plain text for a terminal: sections, bullets and aligned tables."""

from collections.abc import Iterable, Sequence

from classwright.wording import shortened


def section(title: str, lines: Iterable[str]) -> str:
    """Nothing at all where there are no lines."""
    body = [f"  {line}".rstrip() for line in lines]
    return "\n".join([title, *body]) if body else ""


def sections(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def bullets(sentences: Iterable[str]) -> list[str]:
    return [f"- {sentence}" for sentence in sentences]


def grid(rows: Sequence[Sequence[object]], left: Sequence[int] = (0,)) -> list[str]:
    """Columns in line: those numbered in `left` flush left, the rest flush right."""
    cells = [[shortened(" ".join(str(cell).split()), 72) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "   ".join(
            cell.ljust(width) if place in left else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in cells
    ]
