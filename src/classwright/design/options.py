"""What a user may ask of the design step, and which requests make no sense."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

from classwright.errors import InputError

Method = Literal["auto", "fixed", "grow", "cascade", "prune", "compact"]
Effort = Literal["fast", "normal", "best"]
Coding = Literal["auto", "onehot", "binary", "hamming", "ecoc", "pairs", "ovo"]
Scaling = Literal["auto", "minmax", "standard", "robust", "quantile", "whiten"]
Activation = Literal["sigmoid", "tanh", "relu", "silu"]
Optimizer = Literal["adam", "sgd", "rprop", "lbfgs"]

CHOICES = {
    "method": get_args(Method),
    "effort": get_args(Effort),
    "coding": get_args(Coding),
    "scaling": get_args(Scaling),
    "activation": get_args(Activation),
    "optimizer": get_args(Optimizer),
}


@dataclass(frozen=True)
class DesignOptions:
    """None leaves a choice to the method. `hidden=()` asks for no hidden layer."""

    method: Method = "auto"
    effort: Effort = "normal"
    coding: Coding = "auto"
    scaling: Scaling = "auto"
    hidden: tuple[int, ...] | None = None
    activation: Activation | None = None
    optimizer: Optimizer | None = None
    epochs: int | None = None
    batch_size: int | None = None
    max_weights: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if value not in choices and not (value is None and name in ("activation", "optimizer")):
                raise InputError(f"--{name} must be one of {', '.join(choices)}; got {value!r}.")
        for name in ("epochs", "batch_size", "max_weights"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) > 0):
                raise InputError(f"--{name.replace('_', '-')} must be a whole number above 0; got {value!r}.")
        if not all(isinstance(width, Integral) and width > 0 for width in self.hidden or ()):
            raise InputError(f"--hidden must list widths above 0, as in 64,32, or be 0; got {self.hidden!r}.")
        if self.optimizer in ("rprop", "lbfgs") and self.batch_size is not None:
            raise InputError(
                f"--optimizer {self.optimizer} learns from all rows at once. "
                "Leave out --batch-size, or choose adam or sgd."
            )
        if self.method in ("grow", "cascade") and self.hidden is not None:
            raise InputError(
                f"--method {self.method} finds the hidden units by itself. "
                "Leave out --hidden, or bound the size with --max-weights."
            )
