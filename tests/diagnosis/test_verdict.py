from dataclasses import replace

import numpy as np
import pytest

import classwright as cw
from classwright.diagnosis.audit.findings import Audit, Finding
from classwright.diagnosis.verdict import verdict
from classwright.model.requirements import parse_requirements
from classwright.model.rule import Rule
from classwright.model.sample import NEW_CLASS, Sample
from classwright.workflow.testing import results


@pytest.fixture(scope="module")
def trained(many_loans):
    return cw.train(many_loans, target="status", method="fixed", hidden="8", effort="fast")


def scored(facts, labels, p_bad, basis="test part"):
    """The facts with other scored rows. Class 0 is 'bad', the positive one."""
    p_bad = np.asarray(p_bad)
    sample = Sample(np.asarray(labels), np.column_stack([p_bad, 1 - p_bad]))
    return replace(facts, results=results(basis, sample, Rule(positive=0), sample.probabilities))


def ninety_percent(facts, basis="test part"):
    return scored(facts, [0] * 50 + [1] * 50, [0.9] * 40 + [0.1] * 60, basis)


def test_it_opens_with_the_score_its_rows_and_the_commonest_class(trained):
    opening = verdict(ninety_percent(trained.facts))[0]
    for part in ("100 rows held back", "90.0%", "95% interval 8", "commonest class gives 50.0%"):
        assert part in opening


@pytest.mark.parametrize(
    ("basis", "caveat"),
    [("cross-validation", "too small"), ("validation", "guided the choice"), ("training", "flatter")],
)
def test_a_score_from_no_test_part_says_so(trained, basis, caveat):
    text = " ".join(verdict(ninety_percent(trained.facts, basis)))
    assert caveat in text
    assert "held back from every fit" not in text


def test_a_rare_class_leads_with_recall_and_is_named_when_never_predicted(trained):
    opening, *rest = verdict(scored(trained.facts, [0] * 10 + [1] * 990, [0.01] * 1000))
    for part in ("recall of the rare class 'bad' is 0.0%", "average precision of 0.010", "99.0%"):
        assert part in opening
    for part in ("Never predicted: class 'bad'", "no better than always naming", "no better than logistic"):
        assert part in " ".join(rest)


def test_a_leak_comes_straight_after_the_score(trained):
    facts = replace(trained.facts, audit=Audit((Finding("leak", ("debt",), ""),)))
    assert verdict(facts)[1].startswith("Possible leak: 'debt'")


@pytest.mark.parametrize(("bound", "outcome"), [(0.8, "is met"), (0.99, "is not met")])
def test_a_requirement_is_met_or_not(trained, bound, outcome):
    facts = ninety_percent(trained.facts)
    requirements = parse_requirements(f"accuracy>={bound}", ["bad", "good"])
    assert outcome in verdict(replace(facts, results=replace(facts.results, requirements=requirements)))[1]


def test_under_costs_it_gives_the_cost_of_a_row(trained):
    rule = Rule(positive=0, costs=np.array([[0, 5.0], [1, 0]]))
    sample = Sample(np.array([0, 0, 1, 1]), np.array([[0.3, 0.7], [0.1, 0.9], [0.3, 0.7], [0.1, 0.9]]))
    facts = replace(trained.facts, rule=rule, results=results("test part", sample, rule))
    assert "they cost 1.500 a row" in verdict(facts)[1]


def test_rows_of_a_new_class_are_counted(trained):
    facts = scored(trained.facts, [0, 0, 1, 1, NEW_CLASS], [0.9, 0.9, 0.1, 0.1, 0.5])
    assert any("1 row of a class new to the model" in sentence for sentence in verdict(facts))


def test_no_score_is_claimed_without_scored_rows(trained, many_loans):
    assert verdict(replace(trained.facts, results=None))[0].startswith("No row was held back")
    assert "no scores" in verdict(trained.model.evaluate(many_loans.drop("status")).facts)[-1]
