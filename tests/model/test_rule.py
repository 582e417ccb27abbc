import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import special

from classwright.errors import InputError
from classwright.model.costs import read_costs
from classwright.model.promises import RuleRequest, fit_rule
from classwright.model.rule import Rule, consequences
from classwright.model.sample import STORED_ROWS, Sample

NAMES = ["good", "bad"]


def drawn(rows, classes=2, seed=0):
    """Probabilities that are too sure of themselves, since a promise must not rest on them being right."""
    rng = np.random.default_rng(seed)
    logits = 2 * rng.normal(size=(rows, classes))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    return Sample(labels, special.softmax(1.7 * logits, axis=1), untouched=True)


def flawless(rows):
    return Sample(np.arange(rows) % 2, np.eye(2)[np.arange(rows) % 2] * 0.9 + 0.05, untouched=True)


def status(sample, **asked):
    return fit_rule(RuleRequest(**asked), sample, NAMES).promises[-1].status


def test_threshold_and_costs_move_the_decision():
    p = np.array([[0.9, 0.1], [0.8, 0.2], [0.4, 0.6]])
    assert Rule().decide(p).tolist() == [0, 0, 1]
    assert Rule(threshold=0.2).decide(p).tolist() == [0, 1, 1]
    assert Rule(positive=0, threshold=0.85).decide(p).tolist() == [0, 1, 1]
    rule = Rule(costs=np.array([[0.0, 1], [5, 0]]))
    expected = consequences(rule, Sample(np.array([1, 0, 1]), p))
    assert (expected.confusion.tolist(), expected.cost) == ([[0, 1], [1, 1]], pytest.approx(2))


def test_one_percent_takes_299_rows():
    assert status(flawless(299), max_error=0.01) == "certified"
    rule = fit_rule(RuleRequest(max_error=0.01), flawless(298), NAMES)
    assert rule.promises[0].status == "unbacked" and "299" in rule.promises[0].message
    assert consequences(rule, flawless(10)).review_share == 1
    json.dumps(rule.summary(NAMES), allow_nan=False)


def test_a_group_counts_as_one_row():
    assert status(replace(flawless(2980), groups=np.arange(2980) // 10), max_error=0.01) == "unbacked"
    assert status(replace(flawless(2990), groups=np.arange(2990) // 10), max_error=0.01) == "certified"


@pytest.mark.parametrize("asked", [{"max_error": 0.05}, {"coverage": 0.9}, {"min_recall": 0.9}])
def test_only_enough_untouched_rows_certify(asked):
    assert status(flawless(500), **asked) == "certified"
    assert status(replace(flawless(500), untouched=False), **asked) == "estimate"
    assert status(flawless(8), **asked) == status(flawless(0), **asked) == "unbacked"


def test_errors_under_a_threshold_chosen_on_the_same_rows_are_an_estimate():
    assert status(flawless(500), min_recall=0.9, max_error=0.05) == "estimate"


def test_an_early_error_does_not_end_the_search():
    sample = drawn(5000)
    sample.labels[sample.probabilities[:, 1].argmax()] = 0
    assert consequences(fit_rule(RuleRequest(max_error=0.05), sample, NAMES), sample).review_share < 0.55


def test_max_error_and_min_recall_hold_with_the_stated_confidence():
    future = drawn(50_000, seed=1000)
    errors, reviewed, recalls = [], [], []
    for seed in range(100):
        sample = drawn(800, seed=seed)
        found = consequences(fit_rule(RuleRequest(max_error=0.08), sample, NAMES), future)
        errors.append(found.accepted_error or 0)
        reviewed.append(found.review_share)
        decided = fit_rule(RuleRequest(min_recall=0.9), sample, NAMES).decide(future.probabilities)
        recalls.append(decided[future.labels == 1].mean())
    assert np.mean(np.array(errors) > 0.08) <= 0.05 and np.median(reviewed) < 0.6
    assert np.mean(np.array(recalls) < 0.9) <= 0.05 and np.median(recalls) < 0.94


def test_coverage_holds_on_average_and_no_set_is_empty():
    future = drawn(10_000, 5, seed=1000)
    rules = [fit_rule(RuleRequest(coverage=0.9), drawn(200, 5, seed), list("abcde")) for seed in range(100)]
    assert np.mean([consequences(rule, future).coverage for rule in rules]) == pytest.approx(0.902, abs=0.008)
    assert Rule(plausible_from=0.9).plausible(np.array([[0.6, 0.4]]), np.array([0])).tolist() == [
        [True, False]
    ]


def test_promises_follow_the_weights():
    sample = flawless(4000)
    sample.labels[:120] ^= 1
    assert status(sample, max_error=0.05) == "certified"
    assert (
        status(replace(sample, weights=np.where(np.arange(4000) < 120, 5.0, 1.0)), max_error=0.05)
        == "unbacked"
    )


@pytest.mark.parametrize(
    "asked",
    [{"threshold": 1.5}, {"max_error": 0}, {"coverage": np.nan}, {"threshold": 0.3, "min_recall": 0.9}],
)
def test_senseless_requests_are_refused(asked):
    with pytest.raises(InputError, match=next(iter(asked)).replace("_", "-")):
        RuleRequest(**asked)


def test_a_threshold_needs_two_classes():
    with pytest.raises(InputError, match="--costs"):
        RuleRequest(threshold=0.3).check(3)


def test_the_stored_sample_is_bounded_and_shuffled():
    rows = 3 * STORED_ROWS
    kept = replace(
        flawless(rows), labels=np.arange(rows) * 2 // rows, groups=10**9 + np.arange(rows) // 3
    ).bounded()
    assert len(kept) == STORED_ROWS and kept.groups.max() < STORED_ROWS and kept.untouched
    assert 0.4 < kept.labels[:500].mean() < 0.6


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("true,good,bad\ngood,0,1.5\nbad,5,0\n", NAMES),
        (",bad,good\nbad,0,5\ngood,1.5,0\n", NAMES),
        ("\ufefftrue;Good;Bad\r\nbad;5;0\r\ngood;0;1,5\r\n", NAMES),
        ("true\tgood\tbad\ngood\t$0\t$1.50\nbad\t$5\t$0\n", NAMES),
        ("Costs in euros,,\n,,\ntrue,good,bad\ngood,0,1.5\nbad,5,0\n", NAMES),
        ("sep=;\nactual;0;1\n0;0;1,5\n1;5;0\n", ["0", "1"]),
        (",0,1\n0,0,1.5\n1,5,0\n", ["0", "1"]),
        ("actual,1.0,0.0\n0,1.5,0\n1,0,5\n", ["0", "1"]),
        ("true,false,true\nfalse,0,1.5\ntrue,5,0\n", ["false", "true"]),
        ("class,NA,none\nNA,0,1.5\nnone,5,0\n", ["NA", "none"]),
    ],
)
def test_costs_are_matched_by_name_however_the_file_was_saved(tmp_path, text, classes):
    (tmp_path / "costs.csv").write_bytes(text.encode())
    assert read_costs(tmp_path / "costs.csv", classes).tolist() == [[0, 1.5], [5, 0]]


def test_costs_come_from_a_frame_or_a_mapping():
    frame = pl.DataFrame({"true": [1, 0], "0": [5, 0], "1": [0.0, 1.125]})
    mapping = {0: {0: 0, 1: 1.125}, 1: {1: 0, 0: 5}}
    assert (
        read_costs(frame, ["0", "1"]).tolist()
        == read_costs(mapping, ["0", "1"]).tolist()
        == [[0, 1.125], [5, 0]]
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("true,good\ngood,0\nbad,5\n", "need 3"),
        ("true,good,awful\ngood,0,1\nbad,5,0\n", "'awful' is none of the classes"),
        ("true,good,bad\ngood,0,1\n", "no row for 'bad'"),
        ("true,good,bad\ngood,0,1\ngood,5,0\n", "repeats"),
        ("true,good,bad\ngood,0,1\nbad,much,0\n", "line 3.*'good'"),
        ("true,good,bad\ngood,1,1\nbad,5,5\n", "same cost"),
    ],
)
def test_a_faulty_costs_file_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "costs.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_costs(tmp_path / "costs.csv", NAMES)
