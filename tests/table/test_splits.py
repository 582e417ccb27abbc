import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classwright.table.examples import Examples
from classwright.table.splits import folds, hold_out, sample_rows, too_small_for_test


def table(labels, **structure):
    labels = np.asarray(labels)
    return Examples((), np.empty((len(labels), 0)), labels, labels.max() + 1, **structure)


@st.composite
def tables(draw):
    rows = draw(st.integers(1, 40))

    def column(top):
        return np.array(draw(st.lists(st.integers(0, top), min_size=rows, max_size=rows)))

    return table(
        column(draw(st.integers(0, 5))),
        groups=column(draw(st.integers(0, 20))) if draw(st.booleans()) else None,
        times=column(draw(st.integers(0, 20))).astype(float) if draw(st.booleans()) else None,
        gap=draw(st.integers(0, 3)),
    )


@settings(derandomize=True, deadline=None, max_examples=200)
@given(tables(), st.integers(2, 6), st.floats(0.05, 0.95), st.integers(0, 9))
def test_every_split_keeps_the_rules(examples, count, share, seed):
    splits = folds(examples, count, seed)
    assert len(splits) <= count
    scored_once = [row for _, scored in splits for row in scored]
    assert len(scored_once) == len(set(scored_once))
    train, test = hold_out(examples, share, seed)
    assert len(test) or len(train) == len(examples)
    for train, scored in splits + [(train, test)] * bool(len(test)):  # noqa: B020
        assert len(train) and len(scored) and not set(train) & set(scored)
        if examples.groups is not None:
            assert not set(examples.groups[train]) & set(examples.groups[scored])
        if examples.times is None:
            assert len(train) + len(scored) == len(examples)
            assert set(examples.labels[train]) == set(examples.labels)
        else:
            last, first = examples.times[train].max(), examples.times[scored].min()
            assert last < first
            assert np.sum((examples.times > last) & (examples.times < first)) >= examples.gap


def test_folds_are_stratified_and_score_every_row_once():
    examples = table(np.repeat([0, 1, 2], [900, 90, 10]))
    splits = folds(examples, 5, 0)
    assert [np.bincount(examples.labels[scored]).tolist() for _, scored in splits] == [[180, 18, 2]] * 5
    assert np.bincount(examples.labels[hold_out(examples, 0.2, 0)[1]]).tolist() == [180, 18, 2]


@pytest.mark.parametrize("groups", [None, np.arange(200) // 4])
def test_the_seed_decides_the_split(groups):
    examples = table(np.arange(200) % 2, groups=groups)
    first, again, other = (hold_out(examples, 0.2, seed)[1].tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_a_class_of_one_row_is_never_scored():
    examples = table([0] * 20 + [1] * 20 + [2])
    scored = np.concatenate([scored for _, scored in folds(examples, 5, 0)])
    assert sorted(scored) == list(range(40))


@pytest.mark.parametrize("count", [60, 5000])
def test_uneven_groups_are_balanced_by_class(count):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(count), rng.integers(1, 20, count))
    examples = table((groups % 4 == 0).astype(int), groups=groups)
    for _, scored in [*folds(examples, 5, 0), hold_out(examples, 0.2, 0)]:
        assert np.bincount(examples.labels[scored]) / np.bincount(examples.labels) == pytest.approx(
            0.2, abs=0.05
        )


def test_few_groups_give_fewer_folds_and_one_group_none():
    labels = np.arange(30) % 2
    assert len(folds(table(labels, groups=np.arange(30) // 10), 5, 0)) == 3
    assert len(hold_out(table(labels, groups=np.arange(30) // 15), 0.2, 0)[1]) == 15
    assert folds(table(labels, groups=np.zeros(30, int)), 5, 0) == []


def test_the_test_part_is_the_latest_rows_after_the_gap():
    train, test = hold_out(table(np.arange(100) % 2, times=-np.arange(100.0), gap=5), 0.2, 0)
    assert test.tolist() == list(range(20))
    assert train.tolist() == list(range(25, 100))


def test_folds_chain_forward():
    splits = folds(table(np.arange(100) % 2, times=np.arange(100.0)), 5, 0)
    assert [(len(train), scored[0], scored[-1]) for train, scored in splits] == [
        (cut, cut, cut + 9) for cut in (50, 60, 70, 80, 90)
    ]


def test_rows_with_no_time_are_not_scored():
    times = np.where(np.arange(100) % 10 == 9, np.nan, np.arange(100.0))
    _, test = hold_out(table(np.arange(100) % 2, times=times), 0.2, 0)
    assert len(test) == 20 and not np.isnan(times[test]).any()


def test_a_group_that_straddles_the_cut_leaves_the_scored_side():
    train, test = hold_out(
        table(np.arange(100) % 2, times=np.arange(100.0), groups=np.arange(100) // 7), 0.2, 0
    )
    assert (train.tolist(), test.tolist()) == (list(range(80)), list(range(84, 100)))


def test_a_panel_is_scored_on_later_rows_of_other_groups():
    examples = table(np.arange(800) % 2, times=np.arange(800.0) // 40, groups=np.arange(800) % 40)
    train, test = hold_out(examples, 0.2, 0)
    assert (len(train), len(test)) == (30 * 16, 10 * 4)


@pytest.mark.parametrize(("sizes", "small"), [((180, 20), False), ((179, 20), True), ((500, 19, 19), True)])
def test_when_a_test_part_is_too_small(sizes, small):
    examples = table(np.repeat(np.arange(len(sizes)), sizes))
    assert too_small_for_test(examples, np.arange(len(examples))) is small


def test_a_sample_keeps_rare_classes_whole():
    labels = np.repeat([0, 1, 2], [50_000, 20_000, 30])
    counts = np.bincount(labels[sample_rows(labels, 2030, 0)])
    assert counts[2] == 30
    assert counts[:2] == pytest.approx(1000, rel=0.1)
