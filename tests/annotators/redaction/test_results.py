"""What `--redact` makes of a result."""

import logging
import re
from base64 import b64encode

import orjson
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orthoner import DocumentError, SetupError
from orthoner._annotators.redaction.findings import Findings
from orthoner._ops.outcomes import json_line
from tests.annotators.redaction.scripted import ALL, KEY, SCRIPT, outcomes, redacted
from tests.support import spans, tag_one


@pytest.fixture
def pseudonyms(monkeypatch):
    monkeypatch.setenv("ORTHONER_REDACT_KEY", KEY)
    return lambda text, **model: redacted(text, redact_with="pseudonym", **model).split(" | ")


def test_entities_keep_label_and_offsets_and_lose_their_text():
    result = tag_one("Zelda Quixby of Oslo", SCRIPT, redact="PER", link=True)
    assert result["redacted"] == "[PER] of Oslo"
    assert spans(result) == [(0, 12, "PER"), (16, 20, "LOC")]
    assert [(e["text"], e.get("name")) for e in result["entities"]] == [
        ("[PER]", None),
        ("Oslo", "Oslo"),
    ]


@pytest.mark.parametrize(("unit", "stars"), [("codepoint", 3), ("utf16", 3), ("utf8", 4)])
def test_a_mask_keeps_every_offset(unit, stars):
    result = tag_one("Zoë, Oslo", {"zoë": "B-PER"}, "en", unit, redact="PER", redact_with="mask")
    assert result["redacted"] == "*" * stars + ", Oslo"


def test_a_phone_number_goes_in_each_way_to_dial_it():
    text = "+49 171 1234567, or order 0171/1234567"
    assert redacted(text) == "[PHONE], or order [PHONE]"


def test_no_filter_or_longer_entity_saves_a_name(tmp_path):
    (patterns := tmp_path / "patterns.txt").write_text("NOTE,note:.*")
    text = "note: Zelda Quixby, z@example.com"
    for flags in ({"keep_labels": "LOC"}, {"min_score": 1.0}, {"patterns": str(patterns)}):
        assert redacted(text, **flags) == "note: [PER], [EMAIL]"


def test_a_list_adds_and_spares_names(tmp_path):
    (names := tmp_path / "names.csv").write_text("Zelda,O\nBowser,PER")
    assert redacted("Bowser plays Zelda", names=str(names)) == "[PER] plays Zelda"


def test_copies_lose_mentions_and_personal_data_of_their_own():
    customer = {"name": "QUIXBY, Zelda", "phone": 4155552671, "pan": 4111111111111111}
    customer |= {"order_id": 4155552672, "seen": [{"z@example.com": "203.0.113.7"}], "vip": True}
    document = {"id": "y@example.com", "text": "Zelda Quixby", "customer": customer}
    [result] = outcomes(document, messages={"copy_fields": "customer", "copy_text": True})
    assert (result["id"], result["text"]) == ("[EMAIL]", "[PER]")
    assert result["fields"]["customer"] == {
        "name": "[PER]",
        "phone": "[PHONE]",
        "pan": "[CARD]",
        "order_id": 4155552672,
        "seen": [{"[EMAIL]": "[IP]"}],
        "vip": True,
    }


def test_markup_and_further_fields_hide_nothing():
    body = "<a title='Quixby' href='mailto:z%40example.com'>Oslo</a>"
    messages = {"markup": "html", "text_field": "subject,body"}
    [result] = outcomes({"subject": "Zelda Quixby", "body": body}, messages=messages)
    assert result["redacted"] == {
        "subject": "[PER]",
        "body": "<a title='[PER]' href='mailto:[EMAIL]'>Oslo</a>",
    }


def test_personal_stands_for_all_kinds_and_needs_no_other_flag():
    text = "Zelda Quixby of Oslo, z@example.com, password: hunter2!x"
    expected = "[PER] of [LOC], [EMAIL], password: [SECRET]"
    assert redacted(text, redact="LOC,personal", pii=False) == expected


def test_a_doubtful_word_of_another_label_goes_too():
    assert redacted("To Oslo, by Bergen", redact="LOC") == "To [LOC], by Bergen"
    assert redacted("Oslo, via Bergen", redact="LOC", redact_threshold=0.0001) == "[LOC], [LOC]"


def test_the_model_reads_what_only_a_copy_or_the_id_holds():
    document = {"id": "Zelda Quixby", "text": "Oslo", "notes": ["ask Zelda", b"Quixby knows"]}
    [result] = outcomes(document, messages={"copy_fields": "notes"})
    assert result["id"] == "[PER]"
    assert result["fields"] == {"notes": ["ask [PER]", b64encode(b"[PER] knows ").decode()]}
    assert spans(result) == [(0, 4, "LOC")]


@pytest.mark.parametrize(
    "own_id", ["INC0012346", 4155552671, "7b1e0ada-02fe-4c1e-9d3e-5a0fab1c2d3e"]
)
def test_an_id_that_is_no_personal_data_stays(own_id):
    script = {"inc0012346": "B-PER", "ada": "B-PER"}
    [result] = outcomes({"id": own_id, "text": "See INC0012346, Ada"}, script=script)
    assert (result["id"], result["redacted"]) == (own_id, "See INC0012346, [PER]")


def test_kept_fields_stay_and_redacted_fields_go_whole():
    document = {
        "id": "z@example.com",
        "text": "Zelda",
        "a": {"b": "Zelda", "c": "blue", "d": "Zelda"},
    }
    flags = {"keep_fields": "id,a.b", "redact_fields": "a.c"}
    [result] = outcomes(document, messages={"copy_fields": "a"}, **flags)
    assert result["id"] == "z@example.com"
    assert result["fields"] == {"a": {"b": "Zelda", "c": "[REDACTED]", "d": "[PER]"}}


def test_an_error_has_a_redacted_id_and_quotes_no_language():
    errors = outcomes(
        {"id": "Zelda Quixby"}, {"id": "z@example.com", "text": "", "lang": "km"}, {"id": 7}
    )
    assert [each.id for each in errors] == ["[PER]", "[EMAIL]", 7]
    assert "km" not in errors[1].detail


@pytest.mark.parametrize("markup", ["html", "none"])
@pytest.mark.parametrize(
    "page",
    [
        '<p>Ask {0} <a href="x">{1} today</a></p>',
        "<p><img alt=\"{0}\" title={1} data-note='by {0}'>Oslo</p>",
        "<p>Oslo<!-- ask {0} --><script>var a = '{1}';</script></p>",
        "<p>{0} wrote</p><a class='{0}' href='/u?q={0}&x=1'>Oslo</a>",
        "<p>From <{0} and friends></p>",
    ],
)
def test_markup_is_read_and_stays_whole(page, markup):
    [result] = outcomes({"text": page.format("Zelda", "Quixby")}, messages={"markup": markup})
    assert result["redacted"] == page.format("[PER]", "[PER]")


def test_a_style_is_no_name_and_markup_adds_no_entities():
    page = '<p style="font-family: Zelda" title="Oslo">Hello</p>'
    [result] = outcomes({"text": page})
    assert (result["redacted"], result["entities"]) == (page, [])


def test_a_pseudonym_never_changes(pseudonyms):
    """It is the HMAC-SHA256 of the label, a zero byte and `zeldaquixby`."""
    assert pseudonyms("Zelda Quixby") == ["[PER_d55006812113]"]


def test_one_thing_has_one_pseudonym(pseudonyms, tmp_path):
    for same in (
        "Zelda Quixby | ZELDA QUIXBY | Quixby",
        "+44 20 7946 0958 | 020 7946 0958",
        "4111 1111 1111 1111 | 4111111111111111",
        "A@example.com | a@example.com",
    ):
        assert len(set(pseudonyms(same))) == 1, same
    assert len(set(pseudonyms("ip 1.11.1.1 | ip 11.1.1.1 | a.b@example.com | ab@example.com"))) == 4
    (key := tmp_path / "key").write_bytes(f"\ufeff{KEY}\r\n".encode())
    assert pseudonyms("Zelda", redact_key_file=str(key)) == pseudonyms("Zelda")
    key.write_text(f"{KEY}!")
    assert pseudonyms("Zelda", redact_key_file=str(key)) != pseudonyms("Zelda")


@pytest.mark.parametrize("link", [False, True])
def test_different_things_have_different_pseudonyms(pseudonyms, link):
    for different in (
        "Zelda Quixby Jr. | Zelda Quixby Sr. | Zelda Quixby",
        "Mr. Quixby | Mrs. Quixby",
        "Mr. Zelda Quixby | Mrs. Quixby",
        "2001:db8::1:2 | 2001:db8:1::2",
    ):
        assert len(set(found := pseudonyms(different, link=link))) == len(found), different
    assert pseudonyms("Mr. Quixby", link=link) != pseudonyms("Mrs. Quixby", link=link)
    assert len(set(pseudonyms("2001:db8::1:2 | 2001:0DB8:0:0:0:0:1:2", link=link))) == 1
    assert len(set(pseudonyms("Mrs. Zelda Quixby | Mrs. Quixby | Zelda Quixby", link=link))) == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"redact_with": "pseudonym"}, "need a secret key"),
        ({"redact": "", "redact_with": "mask"}, "Nothing would be redacted"),
        ({"redact": ","}, "Nothing would be redacted"),
        ({"redact": "", "redact_fields": "a"}, "Nothing would be redacted"),
        ({"redact": "", "messages": {"emit": "record"}}, "Nothing would be redacted"),
        ({"messages": {"emit": "record", "copy_text": True}}, "Leave out --copy-text"),
    ],
)
def test_settings_that_would_not_redact_are_refused(flags, message):
    with pytest.raises(SetupError, match=message):
        outcomes(**flags)


def test_a_failure_gives_an_error_that_quotes_nothing(monkeypatch, caplog):
    mentions_in = Findings.mentions_in

    def failing(findings, text):
        if "Oslo" in text:
            raise ValueError(text)
        return mentions_in(findings, text)

    monkeypatch.setattr(Findings, "mentions_in", failing)
    good, bad = outcomes({"text": "Zelda Quixby"}, {"text": "Zelda Quixby of Oslo"})
    assert good["redacted"] == "[PER]"
    assert isinstance(bad, DocumentError)
    assert "ValueError" in caplog.text
    assert "Zelda" not in caplog.text + json_line(bad).decode()


# What is written, and the parts of it of which none may be left.
PLANTED = {
    "Zelda Quixby": "zelda|quixby",
    "ZELDA <b>QUIXBY</b>": "zelda",
    "wombat@example.com": "wombat",
    "+44 20 7946 0958": "7946 ?0958",
    "DE89 3704 0044 0532 0130 00": "0532 ?0130",
    "5555-5555-5555-4444": "5555-4444",
    "203.0.113.77": r"113\.77",
    "Yarrow Ltd": "yarrow|crm:",
    "ZX-9931": "zx-9931",
}
FILLERS = ["Oslo", "on 3 May", "🎉", "<i>so</i>", "&amp;", "東京", "مرحبا", "\n\n"]
texts = st.lists(st.sampled_from([*PLANTED, *FILLERS]), max_size=6)
model_flags = st.fixed_dictionaries(
    {
        **dict.fromkeys(["link", "rules", "names_ignore_case", "names_inflected"], st.booleans()),
        "redact_with": st.sampled_from(["label", "mask", "pseudonym"]),
        "redact_threshold": st.sampled_from([0.0001, 0.02, 1.0]),
        "keep_labels": st.sampled_from(["", "LOC", "PER,NOTE"]),
        "min_score": st.sampled_from([0.0, 1.0]),
    }
)
message_flags = st.fixed_dictionaries(
    {
        "markup": st.sampled_from(["none", "html"]),
        "offset_unit": st.sampled_from(["codepoint", "utf16", "utf8"]),
        "copy_text": st.booleans(),
        "copy_fields": st.sampled_from(["", "text,extra", "notes.*.body,id"]),
        "text_field": st.sampled_from(["text", "text,notes.*.body"]),
    }
)


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(parts=texts, model=model_flags, messages=message_flags)
def test_nothing_redacted_is_in_any_result_or_log_line(
    parts, model, messages, tmp_path, caplog, pseudonyms
):
    (names := tmp_path / "names.csv").write_text(
        "alias,label,id,name\nYarrow Ltd,FIRM,crm:1,Yarrow"
    )
    (patterns := tmp_path / "patterns.txt").write_text("CASE,ZX-\\d+\nNOTE,Oslo.{0,40}")
    caplog.set_level(logging.DEBUG, "orthoner")
    text = "; ".join(parts)
    document = {"id": text, "text": text, "notes": [{"body": text}, {"body": text.upper()}]}
    document["extra"] = {text: [text.lower(), orjson.dumps({"quoted": text}).decode()]}
    bad = [{"text": [text]}, {"text": text, "lang": f"{text}?"}, {"text": f"{text}\ud800"}]
    lists = {"names": str(names), "patterns": str(patterns), "redact": f"{ALL},FIRM,CASE"}
    result, *errors = outcomes(document, *bad, messages=messages, **model, **lists)
    assert "redacted" in result
    assert all(isinstance(each, DocumentError) for each in errors)
    shown = b"".join(map(json_line, [result, *errors])).decode() + caplog.text
    assert not [part for part in parts if re.search(PLANTED.get(part, "(?!)"), shown, re.I)]
