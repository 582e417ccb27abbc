import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer

from classwright.diagnosis.audit.audit import audit
from classwright.table.learning import learn
from classwright.table.options import ColumnOptions


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def frame(x, y, **columns):
    return pl.DataFrame({**{f"x{index}": cells for index, cells in enumerate(x.T)}, **columns, "y": y})


def ordinary(rng, rows=600):
    x = rng.normal(size=(rows, 5))
    return x, (x @ [1, 1, 0.5, 0, 0] + rng.logistic(size=rows) > 0).astype(int)


def check(source, **options):
    return audit(learn(source, ColumnOptions(target="y", **options)))


def kinds(result):
    return [finding.kind for finding in result.findings]


def only(result, kind):
    (finding,) = (finding for finding in result.findings if finding.kind == kind)
    return finding


def test_an_ordinary_table_has_no_findings(rng):
    assert check(frame(*ordinary(rng))).findings == ()


@pytest.mark.parametrize("seed", range(3))
def test_noise_raises_no_alarm(seed):
    rng = np.random.default_rng(seed)
    counts = {f"count{top}": rng.integers(0, top, 500) for top in (2, 15, 100)}
    towns = [f"town {code}" for code in rng.integers(0, 60, 500)]
    result = check(frame(rng.normal(size=(500, 20)), rng.integers(0, 2 + seed, 500), town=towns, **counts))
    assert (result.findings, result.separability) == ((), "overlapping")


def test_contradictions_name_the_files_lines_and_the_ceiling(rng, tmp_path):
    x, y = ordinary(rng, 200)
    x[[50, 60, 70]], y[[50, 60, 70]] = x[[3, 3, 4]], 1 - y[[3, 3, 4]]
    frame(x, y).write_csv(tmp_path / "table.csv")
    result = check(tmp_path / "table.csv")
    message = only(result, "contradiction").message
    assert "lines 5 and 52" in message and "lines 6 and 72" in message and "99.00%" in message
    assert result.ceiling == 0.99


def test_copies_are_found_and_do_not_flatter_the_probes(rng):
    x, y = rng.normal(size=(200, 4)), rng.integers(0, 2, 200)
    result = check(frame(np.repeat(x, 3, axis=0), np.repeat(y, 3)))
    assert kinds(result) == ["duplicate"]
    assert "400 rows of 600" in only(result, "duplicate").message
    assert float(re.search(r"curved one ([\d.]+)%", result.evidence)[1]) < 62


LEAKS = {
    "wholly": lambda y, rng: np.where(y, "closed", "open"),
    "as a number": lambda y, rng: y + rng.random(len(y)) / 2,
    "in one level": lambda y, rng: np.where(
        y * rng.random(len(y)) > 0.7, "court", rng.choice(["a", "b"], len(y))
    ),
    "by being blank": lambda y, rng: np.where(y * rng.random(len(y)) > 0.5, np.nan, rng.random(len(y))),
    "by being filled": lambda y, rng: np.where(y * rng.random(len(y)) > 0.5, rng.random(len(y)), np.nan),
    "by not being zero": lambda y, rng: y * rng.normal(size=len(y)).clip(0),
    "by dwarfing the rest": lambda y, rng: y + rng.normal(size=len(y)) * 0.35,
}


@pytest.mark.parametrize("how", LEAKS)
def test_a_leak_comes_first_and_asks_when_it_is_known(rng, how):
    x, y = ordinary(rng)
    x[:20, 0] = np.nan
    result = check(frame(x, y, later=LEAKS[how](y, rng)))
    assert result.findings[0] == only(result, "leak")
    assert result.findings[0].columns == ("later",)
    assert "known at the time of the decision" in result.findings[0].message


def test_two_imperfect_leaks_do_not_hide_each_other(rng):
    x, y = ordinary(rng)
    result = check(frame(x, y, a=y ^ (rng.random(600) < 0.04), b=y + rng.normal(size=600) * 0.3))
    assert sorted(finding.columns for finding in result.findings) == [("a",), ("b",)]


def test_a_file_sorted_by_an_input_is_in_no_order_of_time(rng):
    assert kinds(check(frame(*ordinary(rng, 1500)).sort("x0"))) == []


def test_a_leak_of_a_rare_class_in_a_long_table(rng):
    y = (rng.random(40_000) < 0.002).astype(int)
    result = check(frame(rng.normal(size=(40_000, 3)), y, refund=y * rng.random(40_000)))
    assert kinds(result) == ["leak", "imbalance"]


def drifting(rng, rows=800):
    """Prices, and whether they stand higher twenty days later: nothing to learn, but much to remember."""
    walks = rng.normal(size=(rows + 20, 4)).cumsum(axis=0)
    return walks[:-20], (walks[20:, 0] > walks[:-20, 0]).astype(int)


def percentages(message):
    return [int(word.rstrip("%")) for word in message.split() if word.endswith("%")]


def test_an_order_gets_the_forward_score_beside_the_plain_one(rng):
    table = frame(*drifting(rng))
    *_, plain, forward = percentages(only(check(table), "ordered").message)
    assert plain > 80 and forward < 70
    assert "ordered" not in kinds(check(table, time="@row"))


def test_a_file_sorted_by_class_is_in_no_order_of_time(rng):
    result = check(frame(*ordinary(rng)).sort("y").with_row_index("number"))
    assert [(finding.kind, finding.columns) for finding in result.findings] == [("id", ("number",))]


@pytest.mark.parametrize("people", [120, 1500])
@pytest.mark.parametrize("spell", [lambda codes: codes * 7, lambda codes: [f"k{code}" for code in codes]])
def test_a_repeated_entity_gets_the_grouped_score_beside_the_plain_one(rng, people, spell):
    who = rng.permutation(np.repeat(np.arange(people), 5))
    x = rng.normal(size=(people, 4))[who] + rng.normal(size=(len(who), 4)) * 0.05
    table = frame(x, rng.integers(0, 2, people)[who], household=spell(who))
    result = check(table, group="none")
    assert kinds(result) == ["repeated_entity"]
    assert result.findings[0].columns == ("household",)
    plain, grouped = percentages(result.findings[0].message)
    assert plain > 85 and grouped < 62
    assert result.separability == "overlapping"
    assert kinds(check(table, group="household")) == []


def test_a_category_that_matters_is_no_entity(rng):
    product = rng.integers(0, 12, 1000)
    y = product % 2 + rng.normal(size=1000) * 0.6 > 0.5
    table = frame(rng.normal(size=(1000, 4)), y, product=[f"kind {code}" for code in product])
    assert "repeated_entity" not in kinds(check(table))


def test_near_copies_among_columns(rng):
    x, y = ordinary(rng)
    grade = rng.integers(0, 4, 600)
    table = frame(x, y, cents=(-100 * x[:, 1]).round(), grade=grade, letter=np.array(list("CADB"))[grade])
    assert only(check(table), "near_copy").columns == ("x1", "cents", "grade", "letter")


def test_what_reading_found_is_reported(rng):
    x, y = ordinary(rng)
    labels = [None, "Yes", *np.where(y, "yes", "no")[2:].tolist()]
    amounts = [None, "lots", *map(str, rng.random(598))][::-1]
    result = check(frame(x, labels, amount=amounts, country=["FR"] * 600))
    assert {finding.kind: finding.columns for finding in result.findings} == {
        **dict.fromkeys(["class_spelling", "rare_class", "unlabelled", "imbalance"], ("y",)),
        **dict.fromkeys(["unreadable", "missing"], ("amount",)),
        "constant": ("country",),
    }
    assert "Not validated, with two rows or fewer: 'Yes'" in only(result, "rare_class").message


def test_wide_noise_is_not_called_separable(rng):
    result = check(frame(rng.normal(size=(80, 500)), np.arange(80) % 2))
    assert (kinds(result), result.separability) == (["few_rows"], "overlapping")


def shape(name, rng, rows):
    x, y = rng.normal(size=(rows, 2)), rng.integers(0, 2, rows)
    turn = np.sqrt(rng.random(rows)) * 4 * np.pi + 1
    spirals = (turn * (2 * y - 1))[:, None] * np.c_[np.cos(turn), np.sin(turn)] + 0.2 * x
    wide = rng.uniform(-1, 1, (rows, 8))
    return {
        "distant clouds": (x + 8 * y[:, None], y),
        "touching halves": (wide, wide.sum(axis=1) > 0),
        "xor": (x, x[:, 0] * x[:, 1] > 0),
        "xor among noise": (wide, wide[:, 0] * wide[:, 1] > 0),
        "spirals": (spirals, y),
        "gaussians": (x + 1.5 * y[:, None], y),
        "rare gaussian": (x + (np.arange(rows) < rows // 30)[:, None], np.arange(rows) < rows // 30),
    }[name]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("distant clouds", "linear"),
        ("touching halves", "linear"),
        ("xor", "nonlinear"),
        ("xor among noise", "nonlinear"),
        ("spirals", "nonlinear"),
        ("gaussians", "overlapping"),
        ("rare gaussian", "overlapping"),
    ],
)
def test_the_kind_of_problem(rng, name, kind):
    result = check(frame(*shape(name, rng, 500)))
    assert result.separability == kind
    assert "held-back rows" in result.evidence


def test_the_classical_spirals_of_194_points_are_nonlinear():
    steps = np.arange(97)
    arm = (104 - steps)[:, None] * np.c_[np.sin(steps * np.pi / 16), np.cos(steps * np.pi / 16)]
    assert check(frame(np.r_[arm, -arm], np.repeat([0, 1], 97))).separability == "nonlinear"


def test_a_column_that_restates_many_classes_is_a_leak(rng):
    y = rng.integers(0, 26, 800)
    result = check(
        frame(rng.normal(size=(800, 3)), y, code=[f"c{code}" for code in 2 * y + np.arange(800) % 2])
    )
    assert only(result, "leak").columns == ("code",)


def test_the_date_that_orders_the_rows_is_no_leak(rng):
    days = np.datetime64("2020-01-01") + np.arange(400)
    assert "leak" not in kinds(check(frame(rng.normal(size=(400, 3)), np.arange(400) // 50 % 2, day=days)))


def test_the_classes_of_other_rows_are_never_read(rng):
    table = learn(frame(*drifting(rng, 400)), ColumnOptions(target="y"))
    unreadable = np.where(np.arange(400) < 300, table.examples.labels, -99)
    hidden = replace(table, examples=replace(table.examples, labels=unreadable))
    assert audit(hidden, np.arange(300)) == audit(table, np.arange(300))


def test_a_table_with_no_target(rng):
    x, y = ordinary(rng)
    result = audit(learn(frame(x, y, again=x[:, 0]), ColumnOptions()))
    assert (kinds(result), result.separability) == (["near_copy"], None)


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(4, 70), st.integers(2, 4), st.sampled_from(["none", "@row"]), st.integers(0, 99))
def test_tiny_tables_with_wild_cells_are_audited(rows, classes, time, seed):
    rng = np.random.default_rng(seed)
    x = rng.choice([0, 1, 2.5, np.nan, np.inf, -1e300], (rows, 3))
    x[:2, 0] = [0, 1]
    y = np.r_[0, 1, 1, 0, rng.integers(0, classes, rows - 4)]
    result = check(frame(x, y), time=time)
    assert "few_rows" in kinds(result)
    assert np.bincount(y).max() / rows <= result.ceiling + 1e-9


def test_mild_agreement_of_neighbours_that_flatters_nothing_is_no_finding():
    tumours = load_breast_cancer()
    assert "ordered" not in kinds(check(frame(tumours.data, tumours.target)))


def test_a_shuffled_date_that_gives_the_class_away_is_offered_as_the_time(rng):
    days = np.datetime64("2020-01-01") + np.arange(400)
    table = frame(rng.normal(size=(400, 3)), np.arange(400) // 50 % 2, day=days)
    assert "--time day" in only(check(table[rng.permutation(400)]), "leak").message


def test_a_class_that_may_mean_no_class_is_pointed_out(rng):
    x, y = ordinary(rng)
    table = frame(x, np.where(np.arange(len(y)) < 100, "NA", np.array(["bad", "good"])[y]))
    assert "--missing y=NA" in only(check(table), "class_spelling").message
