from datetime import date

import polars as pl
import pytest

from classwright.errors import InputError
from classwright.table.cells import read_dates
from classwright.table.options import ReadOptions

MARCH_25 = (date(2023, 3, 25) - date(1970, 1, 1)).days


@pytest.mark.parametrize("rows", [1, 500])
@pytest.mark.parametrize(
    ("cell", "hours"),
    {
        **dict.fromkeys(["2023-03-25", "2023/3/25", "25/03/2023", "3/25/23", "25.03.2023", "20230325"], 0),
        **dict.fromkeys(["25-Mar-23", "25MAR2023", "March 25th, 2023", "Sat, 25 Mar 2023", "45010"], 0),
        "2023-03-25 18:00:00": 18,
        "2023-03-25T18:00:00.000Z": 18,
        "2023-03-25T20:00:00+02:00": 18,
        "3/25/2023 6:00 PM": 18,
        "3/25/2023 12:00 AM": 0,
    }.items(),
)
def test_spellings_of_a_date(cell, hours, rows):
    assert read_dates(pl.Series([cell] * rows)).first[0] == MARCH_25 + hours / 24


def test_impossible_dates_are_unreadable():
    assert read_dates(pl.Series(["2023-02-30", "13/13/2023", "soon", ""])).unreadable.tolist() == [0, 1, 2]


UNSURE = ["03/04/2023", "05/04/2023", "01/02/2023"]
APRIL_3, MARCH_4 = MARCH_25 + 9, MARCH_25 - 21


def test_the_column_or_another_settles_what_comes_first(learned):
    assert learned({"d": [*UNSURE, "25/03/2023"]}).examples.values[0, 0] == APRIL_3
    assert learned({"d": UNSURE, "e": ["03/25/2023", *UNSURE[1:]]}).examples.values[0, 0] == MARCH_4


@pytest.mark.parametrize("cells", [UNSURE, [*UNSURE, "25/03/2023", "03/25/2023"]])
def test_unsettled_dates_are_refused(learned, cells):
    with pytest.raises(InputError, match=r"column 'opened' has '03/04/2023'.*--date-format"):
        learned({"opened": cells})


def test_the_date_format_settles_them_and_leaves_numbers_alone(learned):
    result = learned({"d": UNSURE, "pay": [45010, 31000, 52000]}, reading=ReadOptions(date_format="%m/%d/%Y"))
    assert result.examples.values[0, :2].tolist() == [MARCH_4, 45010]


def test_a_few_whole_numbers_are_dates_only_under_such_a_name(learned):
    cells = [20230325, 20210101, 20220607]
    roles = learned({"start_date": cells, "turnover": cells}).schema.roles
    assert (roles["start_date"], roles["turnover"]) == ("date", "number")
