"""Everything that decides how one network is trained."""

from dataclasses import dataclass, field

from classwright.coding.fitting import Layout


@dataclass(frozen=True)
class Recipe:
    name: str = "network"
    layout: Layout = field(default_factory=Layout)
    coding: str = "onehot"
    hidden: tuple[int, ...] = (128, 128)
    activation: str = "silu"
    cascade: bool = False
    optimizer: str = "adam"
    passes: float = 32  # for rprop and lbfgs a pass is one step
    least_steps: int = 600
    batch: int = 128
    rate: float = 0.2  # at its peak, over the root of a layer's fan-in
    decay: float = 0.004  # the share of each weight lost in a step at the peak rate
    dropout: float = 0.15
    blanking: float = 0.0  # the share of a row's columns dropped
    noise: float = 0.0  # the standard deviation added to each feature
    ridge: float = 0.0  # L2 penalty, over the number of rows
    start: float = 1.0  # the standard deviation of the first hidden layer's sums at the start
    focused: bool = False  # start with low gains on the features that alone say little
    gates: bool = True
    gate_rate: float = 0.06
    sparsity: float = 0.1  # L1 penalty on the gates, over the root of the number of rows
    averaged: bool = True  # score a running average of the weights
    checks: int = 10  # validations in a full run, closer together at its start
    patience: int = 3  # validations without gain before stopping

    @property
    def noisy(self) -> bool:
        return bool(self.dropout or self.blanking or self.noise)
