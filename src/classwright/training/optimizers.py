"""The learning algorithms, from Optax. Each gives a direction; the loop applies the rate and the decay."""

from functools import cache
from typing import Any

import optax

FULL_BATCH = ("rprop", "lbfgs")


def _rprop() -> Any:
    """Optax hands back the step before the current one, which stalls after each change of sign.

    The current step is in its state, so that is returned instead.
    """
    inner = optax.scale_by_rprop(0.01, max_step_size=1.0)

    def update(gradients: Any, state: Any, _: Any = None) -> tuple[Any, Any]:
        state = inner.update(gradients, state)[1]
        return state.prev_updates, state

    return optax.GradientTransformation(inner.init, update)


@cache
def optimizer(name: str) -> Any:
    """A transformation whose updates are to be subtracted from the weights."""
    match name:
        case "adam":
            direction = optax.scale_by_adam(0.9, 0.95)
        case "sgd":
            direction = optax.chain(optax.clip_by_global_norm(5.0), optax.trace(0.9))
        case "rprop":
            direction = _rprop()
        case _:
            search = optax.scale_by_backtracking_linesearch(20, decrease_factor=0.5, increase_factor=2.0)
            direction = optax.chain(optax.lbfgs(linesearch=search), optax.scale(-1.0))
    return optax.with_extra_args_support(direction)
