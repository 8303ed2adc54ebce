"""The floors of linking and of `top`, from raw text."""

import pytest

from benchmarks.linking.counting import LANGUAGES, mean_share, shares_held
from benchmarks.linking.gold import SCORED, articles, tagged
from benchmarks.linking.places import has_id, verdicts
from tests.support import DATA, needs_data

pytestmark = [pytest.mark.slow, needs_data]


def test_most_places_of_local_news_get_their_id_and_few_another():
    counts = verdicts(articles(DATA, "lgl")[SCORED], has_id)
    assert counts["right"] >= 0.565 * counts.total()
    assert counts["wrong"] <= 0.07 * (counts["right"] + counts["wrong"])


def test_a_leading_name_has_one_row_over_eight_languages():
    results = tagged([each for each in articles(DATA, "ntrex") if each["lang"] in LANGUAGES])
    assert mean_share(shares_held(results, "PER")) >= 0.88
    assert mean_share(shares_held(results, "ORG")) >= 0.70
