import numpy as np
import pytest

from classwright.errors import InputError

RNG = np.random.default_rng(0)
DAYS = np.datetime64("2020-01-01") + np.arange(200)
REPEATING = RNG.permutation(200) // 4


@pytest.mark.parametrize("name", ["patient_id", "PatientID", "patient_nbr", "subject", "session_id", "id"])
@pytest.mark.parametrize("cells", [REPEATING, [f"P{n}" for n in REPEATING]])
def test_a_repeating_id_sets_the_groups(learned, name, cells):
    result = learned({name: cells})
    assert result.schema.roles[name] == "group"
    assert len(set(zip(result.examples.groups, REPEATING, strict=True))) == 50
    assert f"'{name}' sets 50 groups" in result.notes[0]
    assert [i.name for i in result.examples.inputs] == ["other"]


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("product_code", 50),
        ("product_id", 50),
        ("zip", 50),
        ("loan_code", 30),
        ("family_num", 8),
        ("branch_id", 50),
        ("team_id", 6),
        ("loan_type_id", 30),
    ],
)
def test_a_code_is_a_category(learned, name, levels):
    result = learned({name: np.arange(200) % levels})
    assert (result.schema.roles[name], result.examples.groups) == ("category", None)


def test_the_group_option(learned):
    assert learned({"patient_id": REPEATING}, group="none").examples.groups is None
    groups = learned({"site": ["a", "A", None, None, "b"]}, group="site").examples.groups
    assert groups.tolist() == [0, 0, 2, 3, 1]


@pytest.mark.parametrize("days", [DAYS, DAYS[::-1], np.tile(DAYS[:50], 4), np.repeat(DAYS[:20], 10)])
def test_a_sorted_date_sets_the_time_order(learned, days):
    result = learned({"day": days})
    assert result.schema.roles["day"] == "time"
    assert result.examples.times.tolist() == days.astype(int).tolist()
    assert "--time none" in result.notes[0]
    assert learned({"day": days}, time="none").examples.times is None


@pytest.mark.parametrize(
    ("name", "days"), [("day", RNG.permutation(DAYS)), ("day", np.repeat(DAYS[:3], 9)), ("birth_date", DAYS)]
)
def test_other_dates_are_plain_inputs(learned, name, days):
    result = learned({name: days})
    assert (result.schema.roles[name], result.examples.times) == ("date", None)


def test_the_time_option(learned):
    result = learned({"step": [5, 3, 9, 1]}, time="step", gap=1)
    assert (result.examples.times.tolist(), result.examples.gap) == ([5, 3, 9, 1], 1)
    assert [i.name for i in result.examples.inputs] == ["other"]
    hidden = learned({"day": DAYS}, time="day", ignore=("day",)).examples
    assert hidden.times is not None and [i.name for i in hidden.inputs] == ["other"]
    assert learned({"y": ["a", "", "b"]}, time="@row").examples.times.tolist() == [0, 2]
    with pytest.raises(InputError, match=r"line 3: --time 'step' needs a date or a number"):
        learned({"step": [5, None, 9]}, time="step")
    with pytest.raises(InputError, match="--time 'other' must hold dates or numbers"):
        learned({"step": [5, 3, 9]}, time="other")
    with pytest.raises(InputError, match="no time order"):
        learned({"step": [5, 3, 9]}, gap=2)


def test_groups_and_time_together(learned):
    both = learned({"day": DAYS, "patient_id": np.arange(200) // 4}).examples
    assert both.groups is not None and both.times is not None
    panel = {"day": DAYS, "patient_id": np.arange(200) % 20}
    by_patient = learned(panel | {"y": np.arange(200) % 20 < 8}).examples
    assert by_patient.groups is not None and by_patient.times is None
    by_day = learned(panel | {"y": RNG.integers(0, 2, 200)}).examples
    assert by_day.groups is None and by_day.times is not None


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("quarter", np.repeat(DAYS[::40], 40)),
        ("day", [str(day).replace("-", "") for day in DAYS]),
        ("timestamp", 1_600_000_000 + 3600 * np.arange(200)),
    ],
)
def test_snapshots_and_moments_written_as_numbers_set_the_time_order(learned, name, cells):
    result = learned({name: cells})
    assert result.schema.roles[name] == "time"
    assert result.examples.times[0] < result.examples.times[-1]
