"""What `--require` asks of a model, such as 'accuracy>=0.95' or 'recall[bad]>=0.8'."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

from classwright.errors import InputError
from classwright.model.scores import HIGHER_IS_BETTER, LOWER_IS_BETTER, Scores

BY_CLASS = ("recall", "precision")
COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
FORM = re.compile(
    r"\s*(?P<score>[a-z][a-z_ -]*?)\s*(?:\[(?P<label>.+?)\])?\s*(?P<sign>[<>]=?)"
    r"\s*(?P<bound>\d*\.?\d+(?:e-?\d+)?)\s*(?P<percent>%?)\s*(?:,|$)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Requirement:
    text: str
    score: str
    sign: str
    bound: float
    label: int | None = None  # the class, for recall and precision

    def measured(self, scores: Scores) -> float | None:
        value: float | None = getattr(
            scores if self.label is None else scores.classes[self.label], self.score
        )
        return None if value is None else round(value, 12)  # 19 right of 20 is 0.95, however it was summed

    def met(self, scores: Scores) -> bool:
        value = self.measured(scores)
        return value is not None and bool(COMPARISONS[self.sign](value, self.bound))

    def shortfall(self, scores: Scores) -> float:
        """How far the score is on the wrong side of its bound; a score that is not defined is 1 short."""
        value = self.measured(scores)
        if value is None:
            return 1.0
        return value - self.bound if self.score in LOWER_IS_BETTER else self.bound - value

    def describe(self, scores: Scores) -> str:
        value = self.measured(scores)
        if value is None:
            return f"The requirement {self.text} is not met: the scored rows do not define that score."
        sentence = f"The requirement {self.text} is {'met' if self.met(scores) else 'not met'}: {value:.4f}"
        if self.label is None:
            interval = scores.intervals.get(self.score)
        else:
            interval = getattr(scores.classes[self.label], f"{self.score}_interval")
        if interval is not None and interval[0] < self.bound < interval[1]:
            sentence += (
                f", though the bound lies inside the 95% interval, {interval[0]:.3f} to {interval[1]:.3f}"
            )
        return sentence + "."


def parse_requirements(
    texts: str | Sequence[str], classes: Sequence[str], positive: int = 1
) -> tuple[Requirement, ...]:
    """Each text holds one requirement, or several with commas between them."""
    requirements = []
    for text in [texts] if isinstance(texts, str) else texts:
        found = list(FORM.finditer(text))
        if not found or "".join(match[0] for match in found) != text:
            raise InputError(
                f"--require cannot read {text!r}. Write a score, >= or <=, and a number, in quotes: "
                "'accuracy>=0.95', 'log_loss<=0.3' or 'recall[CLASS]>=0.8'."
            )
        requirements += [_requirement(match, classes, positive) for match in found]
    return tuple(requirements)


def _requirement(match: re.Match[str], classes: Sequence[str], positive: int) -> Requirement:
    text, name, sign = match[0].strip(" ,"), match["label"], match["sign"]
    bound = round(float(match["bound"]) / (100 if match["percent"] else 1), 12)
    known = {score.replace("_", ""): score for score in (*HIGHER_IS_BETTER, *LOWER_IS_BETTER, *BY_CLASS)}
    score = known.get(re.sub("[_ -]", "", match["score"].lower()))
    if score is None:
        raise InputError(f"--require {text!r} names no score. Choose from {', '.join(known.values())}.")
    if (score in LOWER_IS_BETTER) != sign.startswith("<"):
        raise InputError(f"--require {text!r} asks for a poor {score}. Turn the sign around.")
    if score in HIGHER_IS_BETTER + BY_CLASS and bound > 1:
        raise InputError(f"--require {text!r} cannot be met: {score} is at most 1. Write 0.95 or 95%.")
    if score in ("gini", "ks") and len(classes) > 2:
        raise InputError(f"--require {text!r} needs two classes; there are {len(classes)}. Use auc.")
    if score not in BY_CLASS:
        if name is not None:
            raise InputError(f"--require {text!r}: only recall and precision take a class. Leave it out.")
        return Requirement(text, score, sign, bound)
    if name is None and len(classes) == 2:
        return Requirement(text, score, sign, bound, positive)
    if name not in classes:
        raise InputError(
            f"--require {text!r} must name one of the classes, as in '{score}[{classes[0]}]{sign}{bound:g}'."
        )
    return Requirement(text, score, sign, bound, classes.index(name))
