"""`train`: audit, split, design, train, test and diagnose."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from classwright.arrays import Floats, Integers
from classwright.design.outcome import Outcome
from classwright.diagnosis.advice import advise, learning_curve
from classwright.diagnosis.audit.findings import SERIOUS, Finding, worst_first
from classwright.diagnosis.baseline import logistic_probabilities
from classwright.diagnosis.effects import effect_curves
from classwright.diagnosis.facts import Basis, Results, Training
from classwright.diagnosis.influence import influence
from classwright.errors import InputError
from classwright.files import check_output
from classwright.model.fingerprint import fingerprint
from classwright.model.rule import Rule
from classwright.model.sample import Sample
from classwright.table.examples import Examples
from classwright.table.splits import folds
from classwright.table.writing import check_format, write_table
from classwright.training.budget import Budget
from classwright.workflow import provenance, summaries, text
from classwright.workflow.assembling import assemble
from classwright.workflow.fitting import CONSTRUCTED, fit, scores_under
from classwright.workflow.held_back import held_back_table
from classwright.workflow.options import TRAIN, WRITING, accept
from classwright.workflow.pacing import Progress, budget_for, leaving, step
from classwright.workflow.planning import Plan, plan
from classwright.workflow.results import Result, plain
from classwright.workflow.testing import PooledRule, Trial, pooled, results

OUTER_FOLDS = 5


@dataclass(frozen=True)
class Fitted:
    """A designed network with its decision rule."""

    rows: Integers  # those that it learned from, among all the examples
    examples: Examples
    outcome: Outcome
    validation: Sample
    backing: Sample  # the rows that the rule rests on
    rule: Rule


def train(table: Any, target: str, **options: Any) -> Result:
    """Train and test a classifier on a path or a frame.

    The options are those of `classwright train`, with underscores, as in `effort="fast"`.
    """
    return run_training(table, {**options, "target": target})


def run_training(
    source: Any,
    keywords: Mapping[str, Any],
    started: float | None = None,
    progress: Progress | None = None,
    tell: Callable[[str], None] | None = None,
) -> Result:
    """`tell` hears of a serious finding at once, while it is still worth stopping for."""
    options = accept(keywords, TRAIN)
    if "target" not in options:
        raise InputError("Name the column that holds the classes with --target.")
    _check_outputs(source, options)
    budget = budget_for(options, started, progress)
    began = time.time()
    planned = plan(source, options, budget)
    budget = leaving(budget, (time.time() - began) / 2)  # a table that is slow to audit is slow to diagnose
    for finding in planned.audit.findings:
        if tell is not None and finding.kind in SERIOUS:
            tell(f"Warning: {finding.message}")
    tested, final, trials, logistic = _fit_and_test(planned, bool(options.get("refit")), budget)

    budget.report("Diagnosing", 1)
    facts = _facts(planned, options, tested, final, _results(planned, tested, trials, logistic))
    facts = _diagnosed(facts, planned, tested, trials, budget)
    summary = summaries.training(facts, planned.brief.requirements)
    ensemble, parts = final.outcome.ensemble, planned.parts
    marks = fingerprint(parts.everything.values, ensemble.used, final.rows)
    stored = plain(summaries.stored(summary)) | {"time_order": parts.everything.times is not None}
    model = assemble(facts.schema, final.examples, ensemble, final.rule, final.backing, marks, stored)
    result = Result(summary, text.training(facts, summary["requirements_met"]), facts, model)
    if "output" in options:
        result.model.save(options["output"])
    if "report" in options:
        result.report(options["report"])
    if "predictions" in options:
        frame = held_back_table(planned, tested.outcome.held_back, tested.backing, trials, tested.rule)
        write_table([frame], options["predictions"])
    return result


def _check_outputs(source: Any, options: Mapping[str, Any]) -> None:
    taken = [source, options.get("test_table"), options.get("costs")]
    for path in (options[option.name] for option in WRITING if option.name in options):
        check_output(path, taken)
        taken.append(path)
    if "predictions" in options:
        check_format(options["predictions"])


def _fit_and_test(
    plan: Plan, refit: bool, budget: Budget
) -> tuple[Fitted, Fitted, list[Trial], Floats | None]:
    """The network that was tested, the one to keep, the trials, and logistic regression's answers in them."""
    parts, seed = plan.parts, plan.brief.design.seed
    rows = np.arange(len(parts.training))
    outer = folds(parts.training, OUTER_FOLDS, seed) if plan.cross_validate else []
    known = np.flatnonzero(parts.everything.labels >= 0)  # a test table may have classes of its own
    refit = refit and len(known) > len(rows)
    steps = 1 + len(outer) + refit

    # The baseline goes first, so that under a time limit the networks get whatever time it leaves.
    budget.report("Fitting the baseline", 0)
    logistic = [
        logistic_probabilities(parts.training.take(fold), parts.training.values[held]) for fold, held in outer
    ]
    if len(parts.test):
        logistic.append(logistic_probabilities(parts.training, parts.test.values))

    # The folds go before the network to keep. Under a time limit the first to train loses time to compiling,
    # and were that the one to keep, the others would flatter it.
    trials, cut_short = [], False
    for done, (fold, held) in enumerate(outer):
        own_budget = step(budget, done, steps, f"Testing, fold {done + 1} of {len(outer)}", 1 if done else 2)
        own = _fitted(plan, fold, parts.training.take(fold), own_budget)
        trials.append(Trial.of(own.outcome.ensemble, own.rule, held, parts.training.take(held)))
        cut_short |= own.outcome.cut_short
    tested = final = _fitted(plan, rows, parts.training, step(budget, len(outer), steps))
    if cut_short:
        tested = final = replace(tested, outcome=replace(tested.outcome, cut_short=True))
    if len(parts.test):
        test_rows = len(rows) + len(parts.reserved) + np.arange(len(parts.test))
        trials.append(Trial.of(tested.outcome.ensemble, tested.rule, test_rows, parts.test))
    if refit:
        examples = parts.everything if len(known) == len(parts.everything) else parts.everything.take(known)
        final = _fitted(plan, known, examples, step(budget, steps - 1, steps, "Training on every row"))
    return tested, final, trials, np.concatenate(logistic) if logistic else None


def _fitted(plan: Plan, rows: Integers, examples: Examples, budget: Budget) -> Fitted:
    outcome, reserved = fit(examples, plan.brief, budget), plan.parts.reserved
    validation = backing = Sample.of(examples, outcome.held_back)
    if len(reserved):
        backing = Sample.of(reserved, outcome.ensemble.probabilities(reserved.values), untouched=True)
    return Fitted(rows, examples, outcome, validation, backing, plan.brief.rule(backing))


def _results(plan: Plan, tested: Fitted, trials: Sequence[Trial], logistic: Floats | None) -> Results | None:
    everything = plan.parts.everything
    basis: Basis = "test part" if plan.test_ids is None else "test table"
    if plan.cross_validate or not trials:
        basis = "cross-validation" if trials else "validation"
    sample = pooled(everything, trials) if trials else tested.validation
    if plan.brief.memorise:
        probabilities = tested.outcome.ensemble.probabilities(tested.examples.values)
        basis, sample = "training", Sample.of(tested.examples, probabilities)
    if not len(sample):
        return None
    return replace(
        results(basis, sample, PooledRule.of(trials) if trials else tested.rule, logistic),
        requirements=plan.brief.requirements,
        forward=everything.times is not None and basis != "test table",
        grouped="group" in plan.table.schema.roles.values() and basis != "test table",
    )


def _facts(
    plan: Plan, options: Mapping[str, Any], tested: Fitted, final: Fitted, found: Results | None
) -> Training:
    table, parts, outcome = plan.table, plan.parts, final.outcome
    sizes = {
        "training and validation": len(parts.training),
        "reserved": len(parts.reserved),
        "test": len(parts.test),
    }
    sizes["left out at the cut in time"] = len(parts.everything) - sum(sizes.values())
    own_labels = parts.everything.labels[parts.origin < len(table.rows)]
    findings = [*plan.audit.findings, *_size_findings(outcome, len(final.rows))]
    return Training(
        table=Path(table.name).name,
        rows=table.n_rows,
        schema=table.schema,
        ensemble=outcome.ensemble,
        rule=final.rule,
        results=found,
        notes=plan.notes,
        data_hash=plan.data_hash,
        options=provenance.recorded({"seed": plan.brief.design.seed, **options}),
        versions=provenance.versions(),
        class_rows=tuple(np.bincount(own_labels).tolist()),
        parts={name: size for name, size in sizes.items() if size},
        training_rows=len(final.rows),
        audit=replace(plan.audit, findings=worst_first(findings)),
        outcome=replace(outcome, cut_short=outcome.cut_short or tested.outcome.cut_short),
        missing=table.missing,
        validation=scores_under(tested.rule, tested.validation) if len(tested.validation) else None,
        refitted=final is not tested,
    )


def _size_findings(outcome: Outcome, rows: int) -> list[Finding]:
    if outcome.method not in CONSTRUCTED or outcome.ensemble.weights <= rows:
        return []
    message = (
        f"The network has more weights ({outcome.ensemble.weights:,}) than training rows ({rows:,}), "
        "so it can memorise them. Add rows, leave out columns, or bound it with --max-weights."
    )
    return [Finding("few_rows", (), message)]


def _diagnosed(
    facts: Training, plan: Plan, tested: Fitted, trials: Sequence[Trial], budget: Budget
) -> Training:
    """Influence, effects and advice. The advice reads only the classes of the training rows."""
    training, seed = tested.examples, plan.brief.design.seed
    pairs = [(trial.ensemble, trial.examples) for trial in trials] or [(facts.ensemble, training)]
    influences = influence(pairs, seed)
    notes = () if trials else ("With no test rows, influence was measured on rows that were trained on.",)
    unmet = not summaries.requirements_met(facts.results, plan.brief.requirements)
    curve = learning_curve(training, seed) if unmet and budget.seconds_left > -1 else None
    row_numbers = plan.table.row_numbers[plan.parts.origin[: len(training)]]
    overlapping = plan.audit.separability == "overlapping"
    return replace(
        facts,
        notes=(*facts.notes, *notes),
        influence=influences,
        effects=effect_curves(facts.ensemble, training, influences, facts.rule.positive),
        learning_curve=curve,
        advice=advise(
            training, tested.outcome.held_back, row_numbers, curve, plan.audit.ceiling, overlapping
        ),
    )
