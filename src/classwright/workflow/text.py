"""What the commands print: short, with the details left to --json and the report."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from classwright.arrays import Floats
from classwright.diagnosis.audit.findings import REMARKS, Audit
from classwright.diagnosis.facts import Evaluation, Results, Training
from classwright.diagnosis.verdict import rare_class, verdict
from classwright.model.rule import Consequences, Rule
from classwright.table.learning import Learned
from classwright.table.schema import Schema, Target
from classwright.wording import (
    SCORE_NAMES,
    counted,
    interval_text,
    listed,
    listing,
    percent,
    quoted,
    score_text,
    shortened,
)
from classwright.workflow import summaries
from classwright.workflow.layout import bullets, grid, section, sections

MOST_LISTED = 8
MOST_COLUMNS = 60
SAID_ELSEWHERE = ("id", "text", "constant", "unlabelled")  # among the columns left out, or the notes
SCORED = {
    "test part": "Test scores on {}",
    "test table": "Test scores on {} of the test table",
    "cross-validation": "Test scores on {}, by cross-validation",
    "validation": "Validation scores on {}, which were used for choosing",
    "training": "Scores on {}, trained-on ones among them",
    "table": "Scores on {}",
}


def checking(table: Learned, audit: Audit) -> str:
    schema = table.schema
    columns: list[Sequence[object]] = [("Column", "Role", "Missing", "Levels")]
    for column in schema.columns[:MOST_COLUMNS]:
        missing = table.missing.get(column.name)
        levels = listing([shortened(level, 20) for level in column.levels], 3)
        columns.append((column.name, column.role, f"{missing:,}" if missing else "", levels))
    more = len(schema.columns) - MOST_COLUMNS
    counts = np.bincount(table.examples.labels).tolist()
    return sections(
        _data(table.name, table.n_rows, schema, counts, table.notes),
        section("Columns", grid(columns, (0, 1, 3)) + [f"... and {more:,} more (see --json)"] * (more > 0)),
        _audit(audit)
        if schema.target.classes
        else sections(_audit(audit), "Give --target COL to audit the classes too."),
    )


def training(facts: Training, met: bool) -> str:
    """Advice is printed where a requirement is not `met`; the report always has it."""
    target, network = facts.schema.target, summaries.network(facts.outcome.method, facts.ensemble)
    parts = ", ".join(f"{rows:,} {use}" for use, rows in facts.parts.items())
    leading = [
        (c.name, percent(c.share), "#" * round(30 * c.share)) for c in facts.influence[:5] if c.share > 0
    ]
    return sections(
        _data(facts.table, facts.rows, facts.schema, facts.class_rows, facts.notes),
        _audit(facts.audit, REMARKS),
        section("Network", [_network(network), f"Rows: {parts}.", *bullets(facts.outcome.notes)]),
        _scores(facts.results, target),
        section("Most influential columns", grid(leading, (0, 2))),
        _rule(facts.rule, target, None if facts.refitted else facts.results),
        section("Verdict", bullets(verdict(facts))),
        "" if met else section("Advice", bullets(advice.message for advice in facts.advice)),
    )


def evaluation(facts: Evaluation) -> str:
    target, drift = facts.schema.target, facts.drift
    worst = sorted(drift.columns.items(), key=lambda item: -item[1])[:5]
    shown = ("accuracy", "auc", "log_loss")
    subgroups: list[Sequence[object]] = [
        (
            key,
            f"{own.rows:,}",
            *(score_text(name, getattr(own, name)) for name in shown),
            interval_text("accuracy", own.intervals["accuracy"]),
        )
        for key, own in facts.subgroups.items()
    ]
    heading = ("", "Rows", *(SCORE_NAMES[name] for name in shown), "95% interval of accuracy")
    return sections(
        section(f"{facts.table}: {counted(facts.rows, 'row')}", [_target(target), *bullets(facts.notes)]),
        _scores(facts.results, target),
        _confusion(facts.results.scores.confusion, target) if facts.results else "",
        section(f"By {facts.by}", grid([heading, *subgroups])) if subgroups else "",
        _rule(facts.rule, target, facts.results),
        section(
            "Drift (population stability index: under 0.1 is stable, over 0.25 has shifted)",
            grid([(name, f"{index:.3f}") for name, index in [("The model's score", drift.score), *worst]]),
        ),
        section("Verdict", bullets(verdict(facts))),
    )


def ruling(target: Target, rule: Rule, expected: Consequences | None, notes: Sequence[str]) -> str:
    described = section("Decision rule", bullets([*rule.describe(target.names), *notes]))
    if expected is None:
        return described
    title = f"To expect, judging by {counted(expected.rows, 'held-back row')}"
    lines = [f"Error: {percent(expected.error)}", *_consequences(expected)]
    return sections(described, section(title, lines), _confusion(expected.confusion, target))


def contents(summary: Mapping[str, Any], schema: Schema) -> str:
    """`summary` is that of `summaries.contents`."""
    shown = ("accuracy", "auc", "log_loss")
    names = {
        "validation": "Validation (used for choosing)",
        "test": "Test",
        "baseline": "Logistic regression",
    }
    scores = [
        (title, f"{own['rows']:,}", *(score_text(name, own[name]) for name in shown))
        for key, title in names.items()
        if (own := summary.get(key))
    ]
    options = [f"{name}={value}" for name, value in summary.get("options", {}).items()]
    roles = schema.roles
    inputs = [f"{name} ({roles[name]})" for name in summary["network"]["inputs"]]
    typical = [f"{name}={'' if cell is None else cell}" for name, cell in summary["reference"]["row"].items()]
    chances = [f"{name} {percent(p)}" for name, p in summary["reference"]["probabilities"].items()]
    reference = f"{listing(typical, MOST_LISTED) or 'Any row'}, which gets {listing(chances, MOST_LISTED)}."
    privacy = (
        f"No row of the table. For `rule`, {summary['held_back_rows']:,} held-back probabilities with their "
        "classes, shuffled; for drift and reasons, the columns' levels and quantiles; and a few bits by "
        "which to tell a table that was trained on."
    )
    return sections(
        section("Classifier", [_target(schema.target), _network(summary["network"])]),
        section("Columns that it needs", [listing(inputs, MOST_COLUMNS) or "none"]),
        section("Scores", grid([("", "Rows", *(SCORE_NAMES[name] for name in shown)), *scores]))
        if scores
        else "",
        section("Decision rule", bullets(summary["rule"]["description"])),
        section("The typical row that reasons are measured against", [reference]),
        section("Trained", [f"on {counted(summary['rows'], 'row')} with {', '.join(options)}"]),
        section("What the file keeps of the data", [privacy]),
    )


def _data(name: str, rows: int, schema: Schema, class_rows: Sequence[int], notes: Sequence[str]) -> str:
    left_out = [
        f"Left out {quoted(column.name)}: {column.why or column.role}"
        + (f" ({column.override} overrides this)." if column.override else ".")
        for column in schema.columns
        if not column.kind
    ]
    if (more := len(left_out) - 2 * MOST_LISTED) > 0:
        left_out[-more:] = [f"Left out {more:,} more columns; --json lists every column's role."]
    title = f"{name}: {counted(rows, 'row')}, {counted(len(schema.inputs), 'input column')}"
    target = [_target(schema.target, class_rows)] if schema.target.classes else []
    return section(title, [*target, *bullets([*notes, *left_out])]) or title


def _target(target: Target, class_rows: Sequence[int] = ()) -> str:
    classes = [shortened(name) for name in target.names]
    if class_rows:
        classes = [f"{name} ({rows:,})" for name, rows in zip(classes, class_rows, strict=True)]
    sentence = f"Classes in {quoted(target.name)}: {listing(classes, MOST_LISTED)}."
    if target.positive is None:
        return sentence
    return f"{sentence} The positive class is {quoted(target.names[target.positive])}."


def _audit(audit: Audit, only_named: Sequence[str] = ()) -> str:
    findings = [found for found in audit.findings if found.kind not in SAID_ELSEWHERE]
    lines = [f"{found.kind}: {found.message}" for found in findings if found.kind not in only_named]
    if named := [f"{f.kind} ({listed(f.columns)})" for f in findings if f.kind in only_named]:
        lines.append(f"{', '.join(named)}: see `classwright check` or the report.")
    if audit.separability:
        lines.append(f"{audit.separability}: {audit.evidence}")
    return section("Audit", bullets(lines or ["Nothing to report."]))


def _network(network: Mapping[str, Any]) -> str:
    hidden = network["hidden"]
    layers = f"hidden units {'-'.join(map(str, hidden))}" if hidden else "no hidden layer"
    if len(hidden) > 6:
        layers = f"{sum(hidden):,} hidden units in {len(hidden)} layers"
    return (
        f"Method {network['method']}: {counted(network['members'], 'network')}, {layers}, "
        f"{counted(network['outputs'], 'output')} ({network['coding']}), "
        f"{counted(network['weights'], 'weight')}, {counted(len(network['inputs']), 'column')} in use."
    )


def _scores(results: Results | None, target: Target) -> str:
    if results is None:
        return ""
    scores, baseline = results.scores, results.baseline
    rows: list[Sequence[object]] = []
    rare = rare_class(scores)
    names = ["accuracy", "balanced_accuracy", "auc", "log_loss"]
    if rare is not None:
        names = ["average_precision"] * (rare == target.positive) + ["auc", "log_loss", "accuracy"]
        for name in ("recall", "precision"):
            own = scores.classes[rare]
            interval = getattr(own, f"{name}_interval")
            rows.append(
                (
                    f"{name.capitalize()} of '{shortened(target.names[rare], 20)}'",
                    score_text(name, getattr(own, name)),
                    interval_text(name, interval) if interval else "",
                    score_text(name, getattr(baseline.classes[rare], name)) if baseline else "",
                    "",
                )
            )
    for name in names:
        rows.append(
            (
                SCORE_NAMES[name],
                score_text(name, getattr(scores, name)),
                interval_text(name, scores.intervals[name]) if name in scores.intervals else "",
                score_text(name, getattr(baseline, name)) if baseline else "",
                percent(scores.majority_accuracy) if name == "accuracy" else "",
            )
        )
    heading = ("", "Network", "95% interval", "Logistic" if baseline else "", "Majority class")
    return section(SCORED[results.basis].format(counted(scores.rows, "row")), grid([heading, *rows]))


def _confusion(confusion: Floats, target: Target) -> str:
    if len(confusion) > MOST_LISTED:
        return ""
    names = [shortened(name, 12) for name in target.names]
    rows = [(name, *(f"{cell:,.0f}" for cell in cells)) for name, cells in zip(names, confusion, strict=True)]
    return section("Confusion matrix: true class down, decided class across", grid([("", *names), *rows]))


def _rule(rule: Rule, target: Target, results: Results | None) -> str:
    if rule.threshold is None and rule.costs is None and not rule.promises:
        return ""
    measured = _consequences(results.consequences) if results and results.consequences else []
    scored = [f"On the scored rows, {'; '.join(measured).lower()}."] if measured else []
    return section("Decision rule", bullets([*rule.describe(target.names), *scored]))


def _consequences(found: Consequences) -> list[str]:
    lines = [] if found.cost is None else [f"Mean cost a row: {found.cost:,.4g}"]
    shares = {
        "Marked for review": found.review_share,
        "Error among the rest": found.accepted_error,
        "True class among the plausible ones": found.coverage,
    }
    lines += [f"{name}: {percent(share)}" for name, share in shares.items() if share is not None]
    return lines + ([] if found.set_size is None else [f"Plausible classes a row: {found.set_size:.2f}"])
