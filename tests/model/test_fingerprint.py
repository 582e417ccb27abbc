import numpy as np
import pytest

from classwright.model.fingerprint import fingerprint


@pytest.mark.parametrize("rows", [500, 200_000])
def test_the_share_of_training_rows_is_estimated_in_bounded_space(rows):
    table, fresh = np.random.default_rng(0).normal(size=(2, rows, 3))
    marks = fingerprint(table, [0, 1, 2], np.arange(rows * 4 // 5))
    assert marks.bits.nbytes <= 32_768
    assert marks.share_trained(table[::-1]) == 0.8
    assert marks.share_trained(table[: rows // 2]) == 1
    assert marks.share_trained(np.vstack([table[:400], fresh[:400]])) == pytest.approx(0.5, abs=0.1)
    assert marks.share_trained(table[rows * 4 // 5 :]) == 0
    assert {marks.share_trained(part) for part in np.array_split(fresh, 100)} == {0}


def test_rows_that_repeat_by_chance_are_not_taken_for_training_rows():
    table, fresh = np.random.default_rng(0).integers(0, 2, (2, 500, 9)).astype(float)
    marks = fingerprint(table, range(9), np.arange(500))
    assert marks.share_trained(fresh) == 0
    assert marks.share_trained(table) == 1


def test_columns_that_the_model_does_not_use_make_no_difference():
    table = np.random.default_rng(0).normal(size=(100, 2))
    assert fingerprint(table, [0], np.arange(100)).share_trained(table[:50] * [1, np.nan]) == 1
