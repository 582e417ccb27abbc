import pytest

from classwright import wording


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0, "0.0%"),
        (1e-6, "<0.1%"),
        (0.1234, "12.3%"),
        (0.99999, ">99.9%"),
        (1 - 1e-15, "100.0%"),
        (1, "100.0%"),
    ],
)
def test_a_rate_is_never_rounded_to_none_or_all(share, text):
    assert wording.percent(share) == text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (-0.0, "0"),
        (0.1 * 3, "0.3"),
        (2500, "2,500"),
        (25_000, "25k"),
        (-2.5e6, "-2.5M"),
        (1700000000.25, "1,700,000,000.25"),
    ],
)
def test_round_numbers_are_short(value, text):
    assert wording.amount(value) == text


def test_control_codes_are_spelled_out_and_other_text_is_kept():
    assert wording.printable("a\x1b[2J\u202e\ud800") == r"a\x1b[2J\u202e\ud800"
    assert wording.printable("年龄 $é$\n") == "年龄 $é$\n"


def test_long_names_keep_both_ends():
    short = wording.shortened("start" + "x" * 1000 + "end")
    assert (len(short), short[:5], short[-3:]) == (60, "start", "end")


def test_lists_and_counts_read_as_english():
    assert wording.listed(["a", "b\nc"]) == r"'a' and 'b\nc'"
    assert [wording.shell_word(name) for name in ("age", "Case #", "$1")] == ["age", "'Case #'", "'$1'"]
    assert wording.listing("abc") == "a, b and c"
    assert wording.listing("abcde", 2) == "a, b and 3 more"
    assert [wording.counted(n, "class") for n in (1, 1000)] == ["1 class", "1,000 classes"]
