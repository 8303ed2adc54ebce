"""`--redact`."""

import logging
import re

import orjson
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from orthoner import DocumentError, SetupError, load
from orthoner._annotators.order import annotators_for
from orthoner._annotators.redaction.findings import Findings
from orthoner._annotators.settings import AnnotatorSettings
from orthoner._messages.settings import MessageSettings
from orthoner._ops.outcomes import json_line
from tests.support import ScriptedEngine, scripted_pipeline, spans, tag_one

ALL = "PER,EMAIL,PHONE,IBAN,CARD,IP"
SCRIPT = {"zelda": "B-PER", "quixby": "I-PER", "oslo": "B-LOC"}
KEY = "a key of sixteen or more"


def outcomes(*documents, script=SCRIPT, messages=None, **model):
    messages = MessageSettings(lang="en", **messages or {})
    annotators = annotators_for(
        AnnotatorSettings.of(**{"redact": ALL, "pii": True} | model), messages
    )
    pipeline = scripted_pipeline(ScriptedEngine(script), annotators, markup=messages.markup)
    decode = messages.decoder().from_value
    return pipeline.process([decode(each, place) for place, each in enumerate(documents)])


def redacted(text, **model):
    return outcomes({"text": text}, **model)[0]["redacted"]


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


@pytest.mark.parametrize(
    ("lang", "name", "mentions", "others"),
    [
        ("en", "Zelda Quixby", "QUIXBY quixby Quixbys ZeldaQuixby Quíxby Qui\u00adxby", "Quilt"),
        ("en", "Zelda Quixby", "Qu%69xby Qu&#105;xby Qu\\u0069xby", "Zeldaville"),
        ("en", "Will Turner", "Will Turner", "will"),
        ("en", "President Quixby", "Quixby", "President"),
        ("ru", "Ольга Иванова", "Ольге Ивановой Ольгу", "Ольха"),
        ("fi", "Pekka Virtanen", "Pekan Virtasen", "Virtaus"),
        ("pl", "Paweł Kowalski", "Kowalskiego Kowalską", "Kowadło"),
        ("ar", "محمد", "لمحمد ومحمد", "حمد"),
    ],
)
def test_other_mentions_go_too(lang, name, mentions, others):
    script = {word: "I-PER" if at else "B-PER" for at, word in enumerate(name.lower().split())}
    record = {"text": name, "lang": lang, "same": mentions.split(), "others": others}
    [result] = outcomes(record, script=script, messages={"emit": "record"})
    assert result["record"]["same"] == ["[PER]"] * len(mentions.split())


def test_a_phone_number_goes_in_each_way_to_dial_it():
    text = "+49 171 1234567, or order 0171/1234567"
    assert redacted(text) == "[PHONE], or order [PHONE]"


def test_the_threshold_lowers_the_bar():
    """The scripted engine leaves each other tag a chance of 1 in 3,000."""
    assert redacted("Dear Someone", redact="PER") == "Dear Someone"
    assert redacted("Dear Someone", redact="PER", redact_threshold=0.0001) == "Dear [PER]"
    assert redacted("Zelda waits", redact="PER", redact_threshold=0.0003) == "[PER] waits"


@pytest.mark.parametrize(
    "text",
    [
        "Hi #,\nit broke in April.",
        "It broke. Best regards,\n#",
        "My name is # and Mr. # knows. Je m'appelle #.",
        "Name: #\nFile name: Report",
        "Hi Team, thanks. Will do. Dear Customer Service, MS Teams took 5 ms. Why?",
    ],
)
def test_a_word_goes_that_stands_where_a_letter_has_a_name(text):
    assert redacted(text.replace("#", "Sydney")) == text.replace("#", "[PER]")


def test_in_a_language_without_evidence_capitals_mark_names():
    text = "Kuthi uMandela noJacob Zuma, Oslo NASA"
    result = tag_one(text, {"oslo": "B-LOC"}, "zu", redact="PER")
    assert result["redacted"] == "Kuthi [PER], Oslo NASA"
    assert tag_one(text, {}, "en", redact="PER")["redacted"] == text


def test_the_models_weak_languages_are_read_so_too():
    document = {"text": "Wathi uYehova kuMoses.", "lang": "xh"}
    with load(redact="PER") as tagger:
        assert not re.search("Yehova|Moses", tagger.tag([document])[0]["redacted"])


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
        "name": "[PER], [PER]",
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


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"redact_with": "pseudonym"}, "need a secret key"),
        ({"redact": "", "redact_with": "mask"}, "Nothing would be redacted"),
        ({"redact": ","}, "Nothing would be redacted"),
    ],
)
def test_settings_that_would_not_redact_are_refused(flags, message):
    with pytest.raises(SetupError, match=message):
        outcomes(**flags)


def test_a_failure_gives_an_error_that_quotes_nothing(monkeypatch, caplog):
    cuts_in = Findings.mentions_in

    def failing(secrets, text):
        if "Oslo" in text:
            raise ValueError(text)
        return cuts_in(secrets, text)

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
