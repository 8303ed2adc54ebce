import orjson
import pytest

from orthoner import SetupError
from orthoner._messages.documents import Decoder
from orthoner._ops.input_sample import InputSample
from tests.support import run_cli

PAGE = {"title": "Storm", "after": '{"body": "<p>Secret words</p>"}', "tags": [{"name": "a"}]}


def sample(*values, **settings):
    return InputSample(list(map(orjson.dumps, values)), Decoder(**settings))


def test_a_wrong_text_field_fails_with_the_fields_that_hold_text_and_none_of_their_words():
    with pytest.raises(SetupError, match="`text` is missing") as raised:
        sample(PAGE, PAGE, {"text": "x"}).check()
    assert str(raised.value).endswith("are: title, after.body, tags.*.name, text.")
    assert "Secret" not in str(raised.value)


def test_a_few_bad_records_are_counted_and_deletes_are_not():
    settings = {"text_field": "after.body", "null_is_tombstone": True}
    assert sample(PAGE, [], {"after": None}, **settings).check().startswith("1 of its latest 3")


def test_html_is_pointed_out_unless_it_is_read_as_such():
    pages = sample(PAGE, text_field="after.body")
    assert "--markup html" in next(pages.hints("none"))
    assert list(pages.hints("html")) == []
    assert list(sample({"text": "Ann <ann@example.org> says a < b > c"}).hints("none")) == []


def test_one_misspelled_field_of_several_is_pointed_out():
    [hint] = sample(PAGE, text_field="title,tags.*.nam").hints("none")
    assert hint.startswith("none of these records has `tags.*.nam`.")


def test_the_doctor_samples_the_input_topic(tagger, topics):
    topics.publish([orjson.dumps(PAGE)] * 3)
    done = run_cli("doctor", *topics.flags())
    assert (done.returncode, "are: title, after.body" in done.stdout) == (1, True)
    pattern = ("--bootstrap", topics.bootstrap, "--input-pattern", topics.input)
    done = run_cli("doctor", *pattern, "--text-field", "after.body")
    assert (done.returncode, "Add --markup html" in done.stdout) == (0, True)
