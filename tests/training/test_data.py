import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from orthoner._data.corpora.labelled import Span
from orthoner_train.data.batches import Pool
from orthoner_train.data.examples import Example
from orthoner_train.data.shards import Shard
from orthoner_train.data.tags import TagScheme

SCHEME = TagScheme(["PER", "MISC", "EVENT", "DATE"])
TAGS = ["O", *(f"{place}-{label}" for label in SCHEME.labels for place in "BI")]


def allowed(label, *unmarked):
    example = Example("en", ["a"], [Span(0, 1, label)] if label else [], frozenset(unmarked))
    return [TAGS[tag] for tag in np.flatnonzero(SCHEME.evidence_of([example])[0] == 0)]


def test_a_corpus_says_nothing_of_the_labels_that_it_does_not_mark():
    assert allowed("") == ["O"]
    assert allowed("", "DATE") == ["O", "B-DATE", "I-DATE"]
    assert allowed("PER", "DATE") == ["B-PER"]
    assert allowed("?") == TAGS


def test_misc_covers_its_kinds_unless_the_corpus_marks_them():
    assert allowed("MISC", "EVENT") == ["B-MISC", "B-EVENT"]
    assert allowed("", "EVENT") == ["O"]
    assert allowed("MISC") == ["B-MISC"]


def test_a_shard_gives_back_its_sentences_and_is_read_once(tmp_path):
    examples = [
        Example("en", ["Zoë", "北", "x"], [Span(0, 2, "PER"), Span(2, 3, "PER")]),
        Example("en", ["a", "b"], [Span(1, 2, "?")]),
    ]
    for read in (lambda: examples, None):
        shard = Shard(tmp_path, read, SCHEME, "en", frozenset())
        assert (list(shard), shard.size, shard.has_names.tolist()) == (examples, 5, [True, False])


@given(st.lists(st.integers(1, 128), min_size=1), st.integers(1, 500))
def test_batches_hold_each_sentence_once_beside_others_of_its_length(sizes, batch_words):
    lengths = np.array(sizes)
    pool = Pool([Example("en", ["a"] * size, []) for size in sizes], None, SCHEME)
    plan = [each.members for each in pool.batches(batch_words, np.random.default_rng(0), True)]
    assert sorted(np.concatenate(plan)) == list(range(len(sizes)))
    bounds = sorted((lengths[own].min(), lengths[own].max()) for own in plan)
    assert np.all(np.diff(np.ravel(bounds)) >= 0)
    assert all(lengths[own].sum() < batch_words + 128 for own in plan)
