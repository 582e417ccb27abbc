"""The few sentences with which a report opens: how good the model is, and how far to trust that."""

from classwright.diagnosis.facts import Evaluation, Facts, Results, Training
from classwright.model.scores import Scores
from classwright.table.schema import Target
from classwright.wording import counted, interval_text, listed, percent, quoted

RARE = 0.1  # below this share of positive rows, accuracy says little

_SCORED = {
    "test part": "On {} held back from every fit and choice",
    "test table": "On {} of a separate test table",
    "cross-validation": "In cross-validation over {}",
    "validation": "On {} held back for validation",
    "training": "On {}, some or all of which it was trained on",
    "table": "On {} of this table",
}
_CAVEATS = {
    "cross-validation": "The table is too small to spare a test part, so each row was scored by a model "
    "designed and trained without it; the saved model then learned from all of them.",
    "validation": "There was no test part. These rows also guided the choice of the network, so expect "
    "new rows to score somewhat worse.",
    "training": "Rows that a model has learned from flatter it: judge it on rows that it has not seen.",
}


def verdict(facts: Facts) -> list[str]:
    results, target = facts.results, facts.schema.target
    if results is None:
        return [*_drift(facts), _unscored(facts), *_leaks(facts)]
    return [
        _headline(results, target),
        *_leaks(facts),
        *(requirement.describe(results.scores) for requirement in results.requirements),
        *_caveats(facts, results),
        *results.standing,
        *results.scores.remarks(target.names),
        *_drift(facts),
    ]


def rare_class(scores: Scores) -> int | None:
    """The one of two classes that is so rare that its recall makes a better headline than accuracy."""
    if len(scores.classes) != 2:
        return None
    shares = scores.confusion.sum(axis=1) / (scores.confusion.sum() or 1)
    return int(shares.argmin()) if 0 < shares.min() < RARE else None


def _headline(results: Results, target: Target) -> str:
    scores = results.scores
    opening = _SCORED[results.basis].format(counted(scores.rows, "row"))
    rare, majority = rare_class(scores), percent(scores.majority_accuracy)
    if rare is None:
        return (
            f"{opening}, the model's accuracy is {percent(scores.accuracy)} "
            f"{_within('accuracy', scores.intervals['accuracy'])}. "
            f"Always naming the commonest class gives {majority}."
        )
    own = scores.classes[rare]
    assert own.recall is not None and own.recall_interval is not None  # the class has rows
    ranking = ""
    if rare == target.positive and scores.average_precision is not None:
        chance = scores.confusion[rare].sum() / scores.confusion.sum()
        ranking = (
            f", with an average precision of {scores.average_precision:.3f} where chance gives {chance:.3f}"
        )
    return (
        f"{opening}, the model's recall of the rare class {quoted(target.names[rare])} is "
        f"{percent(own.recall)} {_within('recall', own.recall_interval)}{ranking}. "
        f"Accuracy says little here: never naming that class gives {majority}."
    )


def _within(name: str, interval: tuple[float, float]) -> str:
    return f"(95% interval {interval_text(name, interval)})"


def _unscored(facts: Facts) -> str:
    if isinstance(facts, Training):
        return "No row was held back, so nothing is known yet of how this model does on new rows."
    return f"None of these {counted(facts.rows, 'row')} has a known class, so there are no scores."


def _leaks(facts: Facts) -> list[str]:
    findings = facts.audit.findings if isinstance(facts, Training) else ()
    columns = list(
        dict.fromkeys(name for found in findings if found.kind == "leak" for name in found.columns)
    )
    if not columns:
        return []
    return [
        f"Possible leak: {listed(columns)} may give the class away. Unless that is known when the "
        "decision is made, the scores are too good to be true."
    ]


def _caveats(facts: Facts, results: Results) -> list[str]:
    caveats = [_CAVEATS[results.basis]] if results.basis in _CAVEATS else []
    if results.scores.new_class_rows:
        caveats.append(
            f"Counted as errors: {counted(results.scores.new_class_rows, 'row')} of a class new to the model."
        )
    if facts.rule.threshold is not None or facts.rule.costs is not None:
        cost = results.consequences.cost if results.consequences else None
        caveats.append(
            "Decisions follow the rule that was set, which does not aim at accuracy"
            + ("." if cost is None else f": they cost {cost:,.3f} a row.")
        )
    if not isinstance(facts, Training):
        return caveats
    if "weight" in facts.schema.roles.values():
        caveats.append("Each row counts by its weight.")
    if results.forward:
        caveats.append("The scored rows come later in time than those that were learned from.")
    if results.grouped:
        caveats.append("No group of rows was both learned from and scored.")
    if results.basis != "test table" and any(
        f.kind in ("ordered", "repeated_entity") for f in facts.audit.findings
    ):
        caveats.append(
            "The rows may not be independent (see the audit); if so, these scores may be too high."
        )
    if facts.refitted and results.basis != "cross-validation":
        caveats.append(
            "The saved model was then trained anew on every row; the scores are those from before."
        )
    if facts.outcome.cut_short:
        caveats.append("The time limit cut training short.")
    return caveats


def _drift(facts: Facts) -> tuple[str, ...]:
    return facts.drift.remarks if isinstance(facts, Evaluation) else ()
