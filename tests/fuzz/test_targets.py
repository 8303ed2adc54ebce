import pytest

from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_each_parser_survives_its_seeds_cut_off_anywhere(name):
    parse, seeds = TARGETS[name]
    for data in map(str.encode, seeds):
        for end in range(len(data) + 1):
            parse(data[:end])
