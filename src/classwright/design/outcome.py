"""What every design method hands back."""

from dataclasses import dataclass

from classwright.arrays import Floats
from classwright.model.ensemble import Ensemble


@dataclass(frozen=True)
class Curve:
    """One member's log-loss as it trained."""

    label: str
    passes: tuple[float, ...]
    training: tuple[float, ...]
    validation: tuple[float, ...]  # empty where no rows were held back


@dataclass(frozen=True)
class Stop:
    """One point on the path of a search, a growth or a pruning."""

    label: str
    weights: int
    training_loss: float
    validation_loss: float
    training_error: float
    validation_error: float
    chosen: bool = False


@dataclass(frozen=True)
class Outcome:
    method: str
    ensemble: Ensemble
    held_back: Floats  # (rows, classes): probabilities from networks that did not train on the row, else NaN
    curves: tuple[Curve, ...] = ()
    path: tuple[Stop, ...] = ()
    notes: tuple[str, ...] = ()  # sentences for the user: training diverged, the time limit cut in
    cut_short: bool = False
