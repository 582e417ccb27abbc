import html
import re
import shlex
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from classwright.design.outcome import Curve, Stop
from classwright.diagnosis.advice import Advice, LearningCurve
from classwright.diagnosis.report import tables
from classwright.diagnosis.report.page import fragment, page
from classwright.diagnosis.verdict import verdict
from classwright.model.intervals import Estimate
from classwright.model.rule import Rule
from classwright.model.sample import Sample
from classwright.workflow.testing import results


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", markup)).split())


def test_it_opens_with_the_verdict_and_follows_the_four_steps(trained):
    markup = page(trained.facts)
    titles = [text_of(title) for title in re.findall("<h2.*?</h2>", markup)]
    assert titles == [
        "1 Data and audit",
        "2 Preparation",
        "3 The network",
        "4 Results",
        "Advice",
        "To repeat the run",
    ]
    assert " ".join(verdict(trained.facts)) in text_of(markup[: markup.index("<h2")])


def test_it_holds_what_a_reviewer_needs(trained):
    text = text_of(page(trained.facts))
    figures = [
        "Training curves",
        "Confusion matrix",
        "ROC curve",
        "Precision and recall",
        "Gains",
        "Calibration",
    ]
    figures += ["Error against share reviewed", "Influence", "Effects", "Rows per weight"]
    run = [trained.facts.data_hash, "--method fixed", "Seed 0", f"numpy {np.__version__}"]
    for part in [*figures, *run, f"Accuracy {trained['test']['accuracy']:.1%}"]:
        assert part in text


def test_it_holds_no_row_and_no_path(trained, many_loans, tmp_path):
    many_loans.write_csv(path := tmp_path / "loans.csv")
    evaluation = page(trained.model.evaluate(path).facts)
    assert "loans.csv" in evaluation
    for markup in (page(trained.facts), evaluation):
        assert str(tmp_path) not in markup
        assert not re.search(r"L1-\d{6}|https?:", markup)
        assert not {f"{income:.2f}" for income in many_loans["income"]} & set(
            re.findall(r"\d+\.\d\d", markup)
        )


def test_an_evaluation_holds_scores_subgroups_and_drift(trained, many_loans):
    shifted = many_loans.with_columns(many_loans["debt"] + 0.2)
    evaluation = trained.model.evaluate(shifted, by="region")
    text = text_of(page(evaluation.facts))
    assert f"debt {evaluation['drift']['debt']:.3f} shifted" in text
    assert f"north {(many_loans['region'] == 'north').sum():,}" in text
    assert "Confusion matrix" in text


def test_a_table_with_no_classes_gets_drift_alone(trained, many_loans):
    text = text_of(page(trained.model.evaluate(many_loans.drop("status")).facts))
    assert "Drift" in text
    assert "Accuracy" not in text


def test_rows_of_one_class_have_no_ranking_curves(trained, many_loans):
    text = text_of(page(trained.model.evaluate(many_loans.filter(status="good").head(1)).facts))
    assert "Calibration" in text
    assert "ROC curve" not in text


@pytest.mark.parametrize("method", ["auto", "grow", "cascade", "prune", "compact"])
def test_a_path_is_shown_even_with_no_validation_rows(trained, method):
    path = tuple(Stop(f"step {n}", 10**n, 1 / n, np.nan, 0.1 / n, np.nan, chosen=n == 3) for n in (1, 2, 3))
    outcome = replace(
        trained.facts.outcome, method=method, path=path, curves=(Curve("", (1, 2), (0.7, np.inf), ()),)
    )
    markup = page(replace(trained.facts, outcome=outcome, results=None, validation=None))
    assert ("The search" if method == "auto" else "Error against size") in markup
    assert not re.search(r"\b(nan|inf|None)\b", markup)


def test_advice_comes_with_its_learning_curve(trained):
    curve = LearningCurve((100, 200, 400), (0.6, 0.5, 0.4), (0.3, 0.2, 0.1), Estimate(0.2, 0.1, 0.3), False)
    facts = replace(trained.facts, advice=(Advice("more_rows", "Get more."),), learning_curve=curve)
    assert re.search("Advice Get more.* Learning curve", text_of(page(facts)))


def test_costs_are_set_out_by_true_and_decided_class(trained):
    facts = replace(trained.facts, rule=Rule(positive=0, costs=np.array([[0, 5.0], [1, 0]])))
    assert "and 'good' is decided bad 0 5 good 1 0" in text_of(page(facts))


def test_many_classes_list_their_commonest_mistakes_in_place_of_a_matrix(trained, many_loans):
    facts = trained.model.evaluate(many_loans).facts
    labels = np.r_[np.arange(200), 7, 7]
    sample = Sample(labels, np.eye(200)[np.r_[np.arange(200), 9, 9]])
    target = replace(facts.schema.target, classes=tuple(f"c{n}" for n in range(200)), positive=None)
    facts = replace(
        facts, schema=replace(facts.schema, target=target), results=results("table", sample, Rule())
    )
    text = text_of(page(facts))
    assert "Rows c7 → c9 2" in text
    assert "Confusion matrix" not in text


def test_the_same_facts_give_the_same_page_and_a_notebook_gets_its_body(trained):
    assert trained._repr_html_() == fragment(trained.facts)
    assert fragment(trained.facts) in page(trained.facts)


def test_options_can_be_pasted_into_a_shell():
    options = {"target": "a b; c", "ignore": ["x", "y"], "refit": True, "seed": 0, "time_limit": 5}
    words = [
        "--target",
        "a b; c",
        "--ignore",
        "x",
        "--ignore",
        "y",
        "--refit",
        "--seed",
        "0",
        "--time-limit",
        "5",
    ]
    assert shlex.split(tables.flags(options)) == words


def test_the_verdict_needs_no_template_engine():
    check = "import sys, classwright.diagnosis.verdict; sys.exit('jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
