"""What the commands hand back: each a dict of its JSON summary, which prints as the command does."""

from collections.abc import Mapping
from typing import Any

import msgspec

from classwright.diagnosis.facts import Facts
from classwright.files import PathLike, write_bytes
from classwright.model.model import Model
from classwright.workflow.classifier import Classifier


def plain(summary: Mapping[str, Any]) -> dict[str, Any]:
    """Only what JSON has: lists for tuples, and None for a number that is not finite."""
    return msgspec.json.decode(msgspec.json.encode(summary, enc_hook=lambda number: number.item()), type=dict)


class Answer(dict[str, Any]):
    def __init__(self, summary: Mapping[str, Any], text: str) -> None:
        super().__init__(plain(summary))
        self.text = text

    @property
    def summary(self) -> dict[str, Any]:
        """What the command prints under --json."""
        return dict(self)

    def __repr__(self) -> str:
        return self.text


class Ruled(Answer):
    def __init__(self, summary: Mapping[str, Any], text: str, model: Model) -> None:
        super().__init__(summary, text)
        self.model = model


class Reported(Answer):
    """An answer with a report, which a notebook shows in its place."""

    def __init__(self, summary: Mapping[str, Any], text: str, facts: Facts) -> None:
        super().__init__(summary, text)
        self.facts = facts

    def report(self, path: PathLike) -> None:
        """Write the report as one HTML file that needs no network."""
        from classwright.diagnosis.report.page import page

        write_bytes(path, page(self.facts).encode())

    def _repr_html_(self) -> str:
        from classwright.diagnosis.report.page import fragment

        return fragment(self.facts)


class Result(Reported):
    """What `train` returns."""

    def __init__(self, summary: Mapping[str, Any], text: str, facts: Facts, model: Model) -> None:
        super().__init__(summary, text, facts)
        self.model = Classifier(model)
