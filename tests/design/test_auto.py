from dataclasses import replace

import numpy as np
import pytest

from classwright.coding.codes import softmax
from classwright.design import trials
from classwright.design.auto import validation_splits
from classwright.design.blend import blend
from classwright.design.methods import design
from classwright.design.options import DesignOptions
from classwright.design.recipes import portfolio
from classwright.design.search import Search
from classwright.table.examples import Examples, Input
from classwright.training.budget import Budget
from classwright.training.calibration import log_loss, temperature


def curved(rows, seed=0):
    """Rows whose true class scores are known."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 4))
    scores = np.stack([2 * x[:, 0] * x[:, 1], 2.0 * (x[:, 2] > 0.5), x[:, 0]], axis=1)
    labels = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    return Examples(tuple(Input(name, "number") for name in "abcd"), x, labels, 3), scores


@pytest.fixture(scope="module")
def trained():
    return design(curved(2000)[0], DesignOptions(), Budget(jobs=2))


def test_the_shipped_average_is_calibrated_and_near_the_truth(trained):
    fresh, truth = curved(30_000, seed=1)
    probabilities = trained.ensemble.probabilities(fresh.values)
    assert trained.ensemble.members > 5
    assert temperature(np.log(probabilities), fresh.labels) == pytest.approx(1, abs=0.12)
    assert log_loss(np.log(probabilities), fresh.labels) < log_loss(truth, fresh.labels) + 0.04


def test_held_back_probabilities_do_not_flatter(trained):
    (examples, truth), scored = curved(2000), np.log(trained.held_back)
    assert log_loss(scored, examples.labels) > log_loss(truth, examples.labels)


def test_the_number_of_jobs_does_not_change_the_model(trained):
    examples = curved(2000)[0]
    alone = design(examples, DesignOptions(), Budget(jobs=1)).ensemble
    assert np.array_equal(
        alone.probabilities(examples.values), trained.ensemble.probabilities(examples.values)
    )


def test_members_batched_as_on_a_gpu_give_the_same_answers(monkeypatch):
    examples, options = curved(1000)[0], DesignOptions(effort="fast")
    answers = []
    for members in (1, 8):
        monkeypatch.setattr(trials, "members_at_once", lambda members=members: members)
        answers.append(design(examples, options, Budget()).ensemble.probabilities(examples.values))
    assert np.abs(answers[0] - answers[1]).mean() < 0.005


def test_rows_of_no_weight_teach_nothing():
    examples = curved(600)[0]
    wrong = np.arange(600) % 2 == 0
    labels = np.where(wrong, 2, examples.values[:, 0] > 0)
    weighted = replace(examples, labels=labels, weights=1.0 - wrong)
    outcome = design(weighted, DesignOptions(method="fixed", hidden=(16,)), Budget())
    assert outcome.ensemble.probabilities(examples.values)[:, 2].mean() < 0.02


def test_under_a_time_order_the_final_members_have_seen_the_latest_rows():
    examples = curved(1000)[0]
    late = np.arange(1000) >= 950
    examples.values[:, 3] = late
    labels = np.where(late, 2, np.digitize(examples.values[:, 0], [0, 1.5]))
    outcome = design(
        replace(examples, labels=labels, times=np.arange(1000.0)), DesignOptions(effort="fast"), Budget()
    )
    assert np.isnan(outcome.held_back[:500]).all()
    assert outcome.ensemble.probabilities(examples.values[late])[:, 2].mean() > 0.5


def test_no_time_left_still_gives_a_model():
    examples = curved(2000)[0]
    outcome = design(examples, DesignOptions(), Budget(deadline=0.0))
    assert outcome.cut_short
    assert outcome.ensemble.probabilities(examples.values).sum(axis=1) == pytest.approx(np.ones(2000))


def test_without_a_varying_input_the_class_shares_come_back():
    examples = replace(curved(100)[0], values=np.ones((100, 4)), labels=np.arange(100) % 4 // 3, n_classes=2)
    ensemble = design(examples, DesignOptions(effort="fast"), Budget()).ensemble
    assert ensemble.used == ()
    assert ensemble.probabilities(examples.values[:1])[0] == pytest.approx([0.75, 0.25], abs=0.03)


def test_rare_classes_get_more_validation_rows():
    examples = curved(30_000)[0]
    rare = replace(examples, labels=(np.arange(30_000) % 100 == 0).astype(int))
    assert len(validation_splits(examples, 2000, 0)) == 1
    assert len(validation_splits(rare, 2000, 0)) == 3


def test_a_blend_gives_no_share_to_a_recipe_that_knows_nothing():
    examples, truth = curved(3000)
    noise = np.random.default_rng(1).normal(size=truth.shape)
    mixed = blend([noise, truth * 3], examples.labels, np.ones(3000), least=0.07)
    assert mixed.shares.tolist() == [0, 1]
    assert mixed.probabilities == pytest.approx(softmax(truth), abs=0.03)


@pytest.mark.parametrize("hurried", [False, True])
def test_recipes_are_compared_on_the_folds_that_all_of_them_finished(monkeypatch, hurried):
    examples, real = curved(300)[0], Search._train

    def running_out(*arguments):
        *done, last = real(*arguments)
        return done + [replace(last, run=replace(last.run, cut_short=True))] * hurried

    monkeypatch.setattr(Search, "_train", running_out)
    search = Search(examples, DesignOptions(), Budget(), validation_splits(examples, 300, 0))
    search.validate(portfolio(examples, "normal")[:2], 3, "Trying", 1.0)
    assert [len(trial.members) for trial in search.contenders] == [2, 2]
