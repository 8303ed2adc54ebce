"""Everything is compared with listing all paths."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orthoner._base.kernels.library import RUNNABLE
from orthoner._data.corpora.tags import spans_of_tags
from orthoner._model.crf import Crf
from tests.builds import using_build
from tests.support import TAGS

cases = st.tuples(
    st.lists(st.integers(1, 4), min_size=1, max_size=4),
    st.integers(0, 999),
    st.sampled_from([1, 10]),
)


def is_legal(path):
    names = ["O", *(TAGS[tag] for tag in path)]
    return all(not b.startswith("I") or a[2:] == b[2:] for a, b in pairwise(names))


def all_paths(crf, emissions):
    """The score of every legal path."""
    return {
        path: crf.start[path[0]]
        + emissions[np.arange(len(path)), path].sum()
        + sum(crf.transitions[a, b] for a, b in pairwise(path))
        + crf.end[path[-1]]
        for path in product(range(len(TAGS)), repeat=len(emissions))
        if is_legal(path)
    }


def spans_on(path):
    return spans_of_tags([TAGS[tag] for tag in path])


def span_probability(paths, span):
    total = np.logaddexp.reduce(list(paths.values()))
    return sum(np.exp(score - total) for path, score in paths.items() if span in spans_on(path))


def random_case(case):
    lengths, seed, scale = case
    chance = np.random.default_rng(seed)
    crf = Crf(chance.normal(size=5), chance.normal(size=5), chance.normal(size=(5, 5)))
    emissions = (scale * chance.normal(size=(sum(lengths), 5))).astype("f").astype(float)
    paths = [all_paths(crf, each) for each in np.split(emissions, np.cumsum(lengths)[:-1])]
    return crf, emissions, np.array(lengths), paths


@given(cases)
def test_spans_are_the_best_legal_paths_and_score_the_paths_that_hold_them(case):
    crf, emissions, lengths, paths = random_case(case)
    expected = [
        (
            first + span.start,
            first + span.end,
            ["PER", "LOC"].index(span.label),
            span_probability(scores, span),
        )
        for first, scores in zip(lengths.cumsum() - lengths, paths, strict=True)
        for span in spans_on(max(scores, key=scores.get))
    ]
    found = np.array(crf.spans(emissions, lengths)).T
    assert found == pytest.approx(np.array(expected).reshape(-1, 4))


@given(cases)
def test_a_tokens_odds_of_a_label_are_those_of_the_paths_that_give_it_that_label(case):
    crf, emissions, lengths, paths = random_case(case)
    expected = []
    for scores in paths:
        labels = (np.array(list(scores)) + 1) // 2
        shares = np.exp(np.array([*scores.values()]) - np.logaddexp.reduce([*scores.values()]))
        expected += np.stack([shares @ (labels == label) for label in (1, 2)], axis=1).tolist()
    _, odds = crf.decoded(emissions, lengths, with_odds=True)
    assert odds == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.parametrize("build", RUNNABLE, ids=lambda build: build.name)
@pytest.mark.parametrize("labels", [2, 7, 8, 12, 17])
def test_labels_that_never_occur_change_nothing_in_any_build(build, labels):
    few, emissions, lengths, _ = random_case(([4, 1, 3, 4], labels, 3))
    own = [0, *range(2 * labels - 3, 2 * labels + 1)]
    start, end, moves = np.zeros((3, 2 * labels + 1, 2 * labels + 1))
    start[0, own], end[0, own], moves[np.ix_(own, own)] = few.start, few.end, few.transitions
    wide = np.full((len(emissions), 2 * labels + 1), -1e4)
    wide[:, own] = emissions
    expected = few.spans(emissions, lengths)
    with using_build(build):
        found = Crf(start[0], end[0], moves).spans(wide, lengths)
    assert len(found.starts)
    assert np.array(found._replace(labels=found.labels - labels + 2)) == pytest.approx(
        np.array(expected)
    )


def test_emissions_of_another_shape_are_refused():
    with pytest.raises(ValueError, match="not those of these tags"):
        Crf(np.zeros(5), np.zeros(5), np.zeros((5, 5))).spans(np.zeros((2, 5)), np.array([3]))


def test_emissions_that_favour_an_illegal_path_give_a_legal_one():
    crf = Crf(np.zeros(5), np.zeros(5), np.zeros((5, 5)))
    emissions = np.array([[3.0, 0, 0, 0, 0], [0, 0, 0, 1, 6]])
    starts, ends, labels, scores = crf.spans(emissions, np.array([2]))
    assert (starts.tolist(), ends.tolist(), labels.tolist()) == ([0], [2], [1])
    assert scores == pytest.approx([span_probability(all_paths(crf, emissions), (0, 2, "LOC"))])


def test_extreme_emissions_give_probabilities():
    crf = Crf(np.zeros(5), np.zeros(5), np.zeros((5, 5)))
    emissions = 1e4 * np.random.default_rng(0).normal(size=(128, 5))
    scores = crf.spans(emissions, np.array([128])).scores
    assert len(scores)
    assert ((scores >= 0) & (scores <= 1)).all()
