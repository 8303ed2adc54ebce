"""A text's length changes nothing that is found in it."""

import pytest

from orthoner._annotators.pii import PERSONAL
from orthoner._annotators.pii.scanner import Scanner


@pytest.mark.parametrize(
    ("before", "value", "label"),
    [("my card is ", "4012 8888\n8888 1881", "CARD"), ("my password:\n", "hunter2!x", "SECRET")],
)
def test_a_wrapped_value_is_found_after_thousands_of_short_lines(before, value, label):
    text = "item 17\n" * 3000 + f"{before}{value} thanks"
    [matches] = Scanner(PERSONAL).scan([text], ["en"])
    assert [(text[start:end], own) for start, end, own in matches] == [(value, label)]
