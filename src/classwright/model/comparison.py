"""Whether one model beats another on the same rows by more than chance."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from classwright.arrays import Floats
from classwright.model.intervals import Estimate, mean
from classwright.model.sample import Sample
from classwright.model.scores import LARGEST_LOSS
from classwright.table.schema import NEW_CLASS

LEAST_GAIN = 0.001  # in log-loss; two models that are both always right differ only in how sure they are


@dataclass(frozen=True)
class Comparison:
    """Paired gains over the other model: above zero is better, for both scores."""

    log_loss: Estimate
    accuracy: Estimate

    @property
    def verdict(self) -> Literal["better", "worse", "within noise"]:
        """By log-loss, which tells models apart on fewer rows than accuracy does."""
        if abs(self.log_loss.value) < LEAST_GAIN or self.log_loss.low <= 0 <= self.log_loss.high:
            return "within noise"
        return "better" if self.log_loss.value > 0 else "worse"


def compare(sample: Sample, other: Floats) -> Comparison:
    """Compare the sample's probabilities with `other`, for the same rows."""
    ours, theirs = (p.argmax(axis=1) == sample.labels for p in (sample.probabilities, other))
    saved = replace(sample, probabilities=other).losses - sample.losses
    return Comparison(
        log_loss=mean(saved, sample.shares, sample.groups, (-LARGEST_LOSS, LARGEST_LOSS)),
        accuracy=mean(ours.astype(np.float64) - theirs, sample.shares, sample.groups, (-1.0, 1.0)),
    )


def verdicts(sample: Sample, logistic: Floats | None = None) -> tuple[str, ...]:
    """Plain sentences on how the network stands to the commonest class and to logistic regression."""
    class_shares = np.bincount(sample.labels - NEW_CLASS, sample.shares, sample.n_classes + 1)[1:]
    guess = compare(sample, np.broadcast_to(class_shares, sample.probabilities.shape))
    sentences = []
    if guess.accuracy.low <= 0:
        sentences.append(
            "In accuracy the network is no better than always naming the commonest class, though its "
            "probabilities do tell the classes apart: use them, or set a decision rule."
            if guess.verdict == "better"
            else "The network is no better than always naming the commonest class: "
            "on these rows it is not measurably ahead in accuracy or in log-loss."
        )
    if logistic is not None:
        against = compare(sample, logistic)
        gain = against.log_loss
        evidence = f"log-loss gain {gain.value:+z.3f}, 95% interval {gain.low:+z.3f} to {gain.high:+z.3f}"
        standing = {
            "better": "The network is better than logistic regression",
            "worse": "The network is no better than logistic regression, and measurably worse",
            "within noise": "The network is no better than logistic regression, within noise",
        }
        sentences.append(f"{standing[against.verdict]} ({evidence}).")
    return tuple(sentences)
