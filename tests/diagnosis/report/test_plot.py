import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classwright.diagnosis.report.plot import MOST_POINTS, Line, Plot, axis, share_axis, size_axis


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(), max_size=5))
def test_any_values_get_an_axis_with_a_few_ticks_that_holds_them(values):
    scale = axis("", values)
    assert 2 <= len(scale.ticks) <= 7
    places = scale.place([value for value in values if abs(value) <= 1e300])
    assert np.all((places > -1e-3) & (places < 100.001))


def test_values_that_differ_in_their_last_digits_get_distinct_labels():
    labels = [label for _, label in axis("", [1700000000.25, 1700000001.0]).ticks]
    assert len(set(labels)) == len(labels)


def test_sizes_far_apart_go_by_powers_of_ten():
    scale = size_axis("", [12, 9000])
    assert [label for _, label in scale.ticks] == ["10", "100", "1,000", "10k"]
    assert scale.place(100) == pytest.approx(100 / 3)


def test_points_count_from_the_top_and_skip_what_is_not_finite():
    plot = Plot("", "", share_axis(""), share_axis(""), [])
    assert plot.points(Line([0, 0.5, 1], [0.25, np.nan, 1])) == [[0, 75], [100, 0]]


def test_a_long_line_is_thinned_and_keeps_its_ends():
    x = np.linspace(0, 1, 10_000)
    points = Plot("", "", share_axis(""), share_axis(""), []).points(Line(x, x))
    assert (len(points), points[0], points[-1]) == (MOST_POINTS, [0, 100], [100, 0])
