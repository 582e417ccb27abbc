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
    noise: float = 0.0
    ridge: float = 0.0  # L2 penalty, over the number of rows
    gates: bool = True
    sparsity: float = 0.1  # L1 penalty on the gates, over the root of the number of rows
    averaged: bool = True  # score a running average of the weights
    checks: int = 16  # validations in a full run
    patience: int = 4  # validations without gain before stopping
    mixup: float = 0.0
    lasso: float = 0.0
    blank: float = 0.0
    gate_rate: float = 0.06
    init: float = 1.0
