from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from classwright.model.promises import RuleRequest
from classwright.table.examples import Examples, Input
from classwright.workflow.parts import arrange, joined, split_for_test, with_reserve


def numbered(rows, width=11):
    """Every cell of a row holds the row's number."""
    inputs = tuple(Input(f"x{column}", "number") for column in range(width))
    values = np.repeat(np.arange(rows, dtype=float)[:, None], width, axis=1)
    return Examples(inputs, values, np.arange(rows) % 2, 2, weights=np.arange(rows) + 1.0)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(20, 3000), st.sampled_from([0, 0.2, 0.5]), st.sampled_from(["plain", "groups", "times"]))
def test_parts_are_views_that_keep_each_row_whole(rows, share, kind):
    examples = numbered(rows)
    ties = {
        "plain": {},
        "groups": {"groups": np.arange(rows) // 4},
        "times": {"times": np.arange(rows) // 3, "gap": 5},
    }
    examples = replace(examples, **ties[kind])
    split = with_reserve(examples, split_for_test(examples, share, 0), RuleRequest(coverage=0.8), 1, 0)
    parts = arrange(examples, split)
    assert sorted(parts.origin) == list(range(rows))
    for part, wanted in zip(
        (parts.training, parts.reserved, parts.test),
        (split.training, split.reserved, split.test),
        strict=True,
    ):
        assert (part.values == wanted[:, None]).all()
        assert (part.labels == wanted % 2).all() and (part.weights == wanted + 1).all()
        assert not len(part) or np.shares_memory(part.values, examples.values)


def test_no_rows_are_reserved_for_a_promise_that_they_could_not_back():
    examples = replace(numbered(500), weights=None)
    split = split_for_test(examples, 0.2, 0)
    assert split.cross_validate
    assert len(with_reserve(examples, split, RuleRequest(max_error=0.01), 1, 0).reserved) == 0
    assert len(with_reserve(examples, split, RuleRequest(max_error=0.1), 1, 0).reserved) == 100
    # Twice the 29 rows that 10% takes, and twice that where a draw by weight keeps every second row.
    assert len(with_reserve(numbered(500), split, RuleRequest(max_error=0.1), 1, 0).reserved) == 116


def test_a_test_table_in_row_order_comes_after_the_training_table():
    first = replace(numbered(4), times=np.arange(4.0), groups=np.array([7, 7, 9, 9]))
    both, split = joined(first, numbered(2), same_clock=False)
    assert both.times.tolist() == [0, 1, 2, 3, 4, 5]
    assert both.groups.tolist() == [0, 0, 1, 1, 4, 5]
    assert split.test.tolist() == [4, 5]
