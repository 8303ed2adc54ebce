"""Where a member starts to read, and what it says about that."""

from contextlib import closing

import pytest
from kafka.cluster import ClusterMetadata

from orthoner import UnavailableError
from tests.harness.servers import wait_until
from tests.servers import connector_for, settings_for
from tests.transport.test_transports import finish, joined, next_batch, values

SOON = "metadata_max_age_ms=200"


def member(topics, **changes):
    return closing(joined(connector_for(topics, settings_for(topics, **changes), SOON).connect()))


def hide_topic_ids(patch):
    patch.setattr(ClusterMetadata, "topic_id", lambda metadata, topic: None)


@pytest.mark.parametrize("hidden", [(True, False), (False, True)], ids=["gained", "lost"])
def test_a_topic_whose_id_is_unknown_before_or_after_a_restart_is_read_on(topics, hidden):
    for value, is_hidden in zip([b"a", b"b"], hidden, strict=True):
        topics.publish([value])
        with pytest.MonkeyPatch.context() as patch:
            if is_hidden:
                hide_topic_ids(patch)
            with member(topics) as transport:
                batch = next_batch(transport)
                finish(transport, batch)
        assert values(batch) == [value]


def test_an_id_that_a_topic_gains_is_no_change_and_shows_the_next_one(topics, monkeypatch):
    hide_topic_ids(monkeypatch)
    with member(topics) as transport:
        monkeypatch.undo()
        assert transport.keep_alive()
        monkeypatch.setattr(ClusterMetadata, "topic_id", lambda metadata, topic: "another")
        with pytest.raises(UnavailableError, match="made anew"):
            transport.keep_alive()


@pytest.mark.parametrize(("start", "fate"), [("earliest", "all tagged"), ("latest", "skipped")])
def test_a_group_that_lost_its_offsets_says_where_it_starts(topics, caplog, start, fate):
    with member(topics, start=start):
        assert "no offset" not in caplog.text  # Nothing is at stake in an empty topic.
    topics.publish([b"a", b"b"])
    with topics.admin() as admin:  # A broker does the same to a group that has expired.
        wait_until(
            lambda: admin.describe_groups([topics.group])[topics.group]["group_state"] == "Empty",
            "the member to leave",
        )
        admin.delete_groups([topics.group])
    with member(topics, start=start):
        [line] = [each for each in caplog.messages if f"group {topics.group} has" in each]
    assert f"no offset for {topics.input}:0" in line
    assert "expired" in line
    assert f"the 2 offsets that are there already are {fate}" in line
