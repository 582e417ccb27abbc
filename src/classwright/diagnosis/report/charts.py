"""The report's charts: which facts go on which axes, and how to read them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from classwright.design.outcome import Curve, Stop
from classwright.diagnosis.effects import EffectCurve
from classwright.diagnosis.facts import Results
from classwright.diagnosis.report.plot import Line, Plot, axis, share_axis, size_axis
from classwright.model import curves
from classwright.table.schema import Target
from classwright.wording import amount, day_text, quoted, shortened

MOST_MEMBERS = 8
HUES = 6  # in the style sheet


def result_plots(results: Results, target: Target) -> list[Plot]:
    found = results.curves
    plots = [_calibration(found.calibration, target), _review(results)]
    if not found.roc:  # only one class among the rows
        return plots
    first = next(iter(found.roc))
    two = len(target.classes) == 2
    subject = quoted(target.names[first]) if two else "a class"
    which = "" if two else " Each line is one of the commonest classes, against the rest."
    recall = share_axis("Recall")
    diagonal = Line((0, 1), (0, 1), "chance", "guide")
    confusion = results.scores.confusion
    prevalence = (
        [Line((0, 1), [confusion[first].sum() / confusion.sum()] * 2, "chance", "guide")] if two else []
    )

    def by_class(lines: Mapping[int, curves.Line]) -> list[Line]:
        return [
            Line(line.x, line.y, "model" if two else shortened(target.names[label], 24), f"hue{place}")
            for place, (label, line) in enumerate(lines.items())
        ]

    return [
        Plot(
            "ROC curve",
            f"How much of {subject} is found at each rate of false alarms. Higher is better.{which}",
            share_axis("False alarm rate"),
            recall,
            [*by_class(found.roc), diagonal],
        ),
        Plot(
            "Precision and recall",
            f"How many of the rows decided as {subject} truly are, as more of them are found.",
            recall,
            share_axis("Precision"),
            [*by_class(found.precision_recall), *prevalence],
        ),
        Plot(
            "Gains",
            f"How much of {subject} is found by taking the likeliest rows first.",
            share_axis("Share of rows taken"),
            recall,
            [*by_class(found.gains), diagonal],
        ),
        *plots,
    ]


def _calibration(bands: curves.Calibration, target: Target) -> Plot:
    two = len(target.classes) == 2 and target.positive is not None
    subject = quoted(target.names[target.positive or 0]) if two else "the likeliest class"
    scale = share_axis("Stated probability", np.r_[0, bands.predicted, bands.high])
    intervals = zip(bands.predicted, bands.low, bands.high, strict=True)
    return Plot(
        "Calibration",
        f"The probability of {subject} against how often it came true, in bands of rows, with 95% intervals. "
        "On the diagonal, a probability means what it says.",
        scale,
        replace(scale, title="Observed share"),
        [
            *(Line((x, x), (low, high), style="hue0 thin") for x, low, high in intervals),
            Line(bands.predicted, bands.observed, "model", "hue0 dots loose"),
            Line((0, scale.high), (0, scale.high), "perfect", "guide"),
        ],
    )


def _review(results: Results) -> Plot:
    review, rule = results.curves.review, results.consequences
    kept = review.x <= 0.95  # the error of the last few rows is noise
    lines = [Line(review.x[kept], review.y[kept], "model")]
    if rule and rule.review_share is not None and rule.accepted_error is not None:
        lines.append(Line([rule.review_share], [rule.accepted_error], "the rule", "ring dots loose"))
    return Plot(
        "Error against share reviewed",
        "The error that remains when the least confident rows go to a person.",
        share_axis("Share of rows reviewed"),
        share_axis("Error of the rest", np.hstack([0, 0.01, *(line.y for line in lines)])),
        lines,
    )


def training_plot(members: Sequence[Curve], staged: bool) -> Plot:
    shown = members[:MOST_MEMBERS]
    weight = " thin" if len(shown) > 2 else ""
    lines = [Line(curve.passes, curve.training, "training", "hue0" + weight) for curve in shown]
    lines += [
        Line(curve.passes, curve.validation, "validation", "hue1" + weight)
        for curve in shown
        if curve.validation
    ]
    return Plot(
        "Training curves",
        (f"The lines are those of {len(shown)} networks. " if len(shown) > 1 else "")
        + ("A jump is a change of shape, or a fresh start. " if staged else "")
        + "Where validation loss rises while training loss falls, a network is memorising.",
        axis("Passes over the training rows", np.hstack([0, *(line.x for line in lines)])),
        axis("Log-loss", np.hstack([line.y for line in lines])),
        lines,
    )


def path_plots(path: Sequence[Stop]) -> list[Plot]:
    """Loss and error along a growth or a pruning."""
    sizes = [stop.weights for stop in path]
    chosen = [place for place, stop in enumerate(path) if stop.chosen]
    style = "dots" if len(path) <= 30 else ""

    def plot(title: str, caption: str, training: list[float], validation: list[float]) -> Plot:
        lines = [
            Line(sizes, training, "training", f"hue0 {style}"),
            Line(sizes, validation, "validation", f"hue1 {style}"),
        ]
        if chosen:
            lines.append(Line(np.take(sizes, chosen), np.take(validation, chosen), "kept", "ring dots loose"))
        scale = (share_axis if title == "Error" else axis)(title, [0, *training, *validation])
        return Plot(f"{title} against size", caption, size_axis("Weights", sizes), scale, lines)

    return [
        plot(
            "Log-loss",
            "Each point is a network that was tried, scored on its training and its validation rows.",
            [stop.training_loss for stop in path],
            [stop.validation_loss for stop in path],
        ),
        plot(
            "Error",
            "A widening gap between training and validation means memorising.",
            [stop.training_error for stop in path],
            [stop.validation_error for stop in path],
        ),
    ]


def effect_plots(effects: Sequence[EffectCurve], classes: Sequence[str]) -> list[Plot]:
    """All on one scale of probability, so that a strong effect looks strong."""
    scale = share_axis("Probability", np.hstack([0, *(effect.probabilities.ravel() for effect in effects)]))
    plots = []
    for effect in effects:
        hues = effect.classes if len(classes) <= HUES and len(effect.classes) > 1 else range(HUES)
        lines = [
            Line(effect.points, probabilities, shortened(classes[label], 24), f"hue{hue}")
            for label, hue, probabilities in zip(effect.classes, hues, effect.probabilities.T, strict=False)
        ]
        values = axis("", effect.points, day_text if effect.kind == "date" else amount)
        plots.append(Plot(effect.name, "", values, scale, lines))
    return plots


def learning_plot(rows: Sequence[int], errors: Sequence[float]) -> Plot:
    return Plot(
        "Learning curve",
        "A quick probe's held-back error. While it still falls, more rows should help.",
        axis("Training rows", [0, *rows]),
        share_axis("Error", [0, *errors]),
        [Line(rows, errors, style="hue0 dots")],
    )
