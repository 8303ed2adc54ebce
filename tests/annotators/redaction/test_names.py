"""Which words go as people's names, and which stay."""

import re

import pytest

from orthoner import load
from orthoner._annotators.redaction.non_names import odds_against
from tests.annotators.redaction.scripted import outcomes, redacted
from tests.support import tag_one

MARKED = re.compile("⟦(.*?)⟧", re.DOTALL)


def check(marked, redact):
    """What stands between ⟦ and ⟧ goes, and nothing else does."""
    assert redact(MARKED.sub(r"\1", marked)) == MARKED.sub("[PER]", marked)


def as_name(name):
    return {word: "I-PER" if at else "B-PER" for at, word in enumerate(name.lower().split())}


@pytest.fixture(scope="module")
def tagger():
    with load(redact="PER") as loaded:
        yield loaded


@pytest.mark.parametrize(
    ("lang", "name", "mentions", "others"),
    [
        ("en", "Zelda Quixby", "QUIXBY quixby Quixbys ZeldaQuixby Quíxby Qui\u00adxby", "Quilt"),
        ("en", "Zelda Quixby", "Qu%69xby Qu&#105;xby Qu\\u0069xby", "Zeldaville"),
        ("en", "Zelda Quixby", "zquixby quixbyzelda zeldaq quixbyz", "aquixbyz"),
        ("en", "Mark Rain", "Mark Rain", "mark rain train Market"),
        ("en", "President Quixby", "Quixby", "President"),
        ("ru", "Ольга Иванова", "Ольге Ивановой Ольгу", "Ольха"),
        ("de", "Jürgen Müller", "Müllers Muller", "Müll"),
        ("ar", "محمد", "لمحمد ومحمد", "حمد"),
    ],
)
def test_other_mentions_go_too(lang, name, mentions, others):
    copies = {"same": mentions.split(), "others": others.split()}
    document = {"text": name, "lang": lang, "copies": copies}
    # The engine goes by words alone, so it would find some of these without any search.
    script = {word.lower(): "B-PER" for word in name.split()[:1]} | as_name(name)
    [result] = outcomes(document, script=script, messages={"copy_fields": "copies"})
    found = result["fields"]["copies"]
    assert found["same"] == ["[PER]"] * len(copies["same"])
    assert found["others"] == copies["others"]


@pytest.mark.parametrize(
    ("lang", "name", "forms"),
    [
        ("fi", "Pekka Virtanen", "Pekan, Virtasen"),
        ("pl", "Paweł Kowalski", "Kowalskiego, Kowalską"),
    ],
)
def test_inflected_mentions_go_too(lang, name, forms):
    result = tag_one(f"{name}; {forms}".lower().title(), as_name(name), lang, redact="PER")
    assert result["redacted"] == "[PER]; [PER], [PER]"


def test_the_threshold_lowers_the_bar():
    """The scripted engine leaves each other tag a chance of 1 in 3,000."""
    assert redacted("Dear Vorlag", redact="PER") == "Dear Vorlag"
    assert redacted("Dear Vorlag", redact="PER", redact_threshold=0.0001) == "Dear [PER]"


def test_a_doubtful_word_does_not_spread():
    [result] = outcomes({"text": "Vorlag, and vorlag()"}, redact="PER", redact_threshold=0.0003)
    assert result["redacted"] == "[PER], and vorlag()"


@pytest.mark.parametrize(
    "marked",
    [
        "Hi ⟦Sydney⟧,\nit broke in April.",
        "It broke. Best regards,\n⟦Sydney⟧",
        "My name is ⟦Sydney⟧ and ⟦Mr. Long⟧ knows. Je m'appelle ⟦vorlag⟧.",
        "Name: ⟦Sydney⟧\nFile name: Report",
        "Médico: ⟦Natividad Lago Rivero⟧ NºCol: 28",
        'first_name=⟦june⟧ plan=pro {"surname": "⟦long⟧", "author": "⟦vorlag⟧", "by": "system"}',
        "Hi Team, thanks. Will do. Dear Customer Service, MS Teams took 5 ms. Why?",
        "Customer: Wrong Size\nAgent: sorry about that\nTo: Legal Team\nFrom: Vorlag Ltd",
    ],
)
def test_a_word_goes_that_stands_where_a_letter_or_a_form_has_a_name(marked):
    check(marked, redacted)


@pytest.mark.parametrize(
    "marked",
    [
        "Ask ⟦Prof. Dr. Z. Quixby⟧ now",
        "Ask ⟦Mr. and Mrs. Quixby⟧ now",
        "Ask ⟦Zelda T. de la Quixby Jr.⟧ now",
        "Ask ⟦Zelda K.⟧ now",
        "Ask ⟦Dr. med. Quixby⟧, tala med ⟦Zelda⟧",
        "See you.\n--⟦zelda⟧",
        "It took 5 ms. ⟦Zelda⟧ and President ⟦Quixby⟧ left",
        "> Ask ⟦Zel=\r\nda\n> Qui\u200bxby⟧ about it, and then we will see what can be done.",
        'The answer was "a\\n⟦Z\\u0065lda⟧\\nb"',
    ],
)
def test_a_name_goes_with_its_titles_and_initials_and_however_it_is_escaped(marked):
    result = redacted(MARKED.sub(r"\1", marked))
    assert re.sub(r"\[PER\](\W+\[PER\])*", "[PER]", result) == MARKED.sub("[PER]", marked)


@pytest.mark.parametrize(
    "marked",
    [
        "FW: budget",
        "Traceback: run kubectl, see href",
        "zelda() and com.acme.zelda.Reader raise ZeldaError",
        "Due on May 12, since May",
        "Upgrade @zelda/core",
    ],
)
def test_headers_code_and_dates_stay_whatever_the_model_says(marked):
    words = "fw traceback kubectl href zelda zeldaerror may"
    script = dict.fromkeys(words.split(), "B-PER")
    check(marked, lambda text: tag_one(text, script, redact="PER")["redacted"])


def test_in_a_language_without_evidence_capitals_mark_names():
    text = "Kuthi uMandela noJacob Zuma, Oslo NASA"
    result = tag_one(text, {"oslo": "B-LOC"}, "zu", redact="PER")
    assert result["redacted"] == "Kuthi [PER], Oslo NASA"
    assert tag_one(text, {}, "en", redact="PER")["redacted"] == text


@pytest.mark.parametrize(
    ("lang", "marked"),
    [
        ("en", "From: ⟦Jane Roe⟧@Acme\nAcme shipped it."),
        ("en", "Write to ⟦Jane Roe⟧ (help@corvex.com). Corvex wants it, and Corvex will pay."),
        ("en", "The invoice from May 12 is wrong. I have waited since May."),
        ("en", "The build fails after upgrading to lodash@4.17.21 and @angular/core@17.1.0."),
        ("en", "Please see INC0012346, ⟦Anna Berg⟧ cannot log in."),
        ("en", "⟦Sarah Connor⟧ is ⟦sconnor⟧ here and /u/⟦connorsarah⟧ there."),
        ("de", 'Antwort der API: {"kunde":"⟦J\\u00fcrgen M\\u00fcller⟧","tarif":"basis"}'),
        ("ar", "مرحبا، أنا ⟦خالد العتيبي⟧ ونسيت كلمة المرور"),
    ],
)
def test_with_the_default_model(tagger, lang, marked):
    check(marked, lambda text: tagger.tag([{"text": text, "lang": lang}])[0]["redacted"])


def test_a_name_with_digits_or_a_prefix_is_no_code():
    assert tag_one("Ask 2pac", {"2pac": "B-PER"}, redact="PER")["redacted"] == "Ask [PER]"
    assert odds_against("nooMsimango", 0, 11, "xh") == 1 < odds_against("nooMsimango", 0, 11, "en")


def test_the_models_weak_languages_are_read_by_their_capitals(tagger):
    [result] = tagger.tag([{"text": "Wathi uYehova kuMoses.", "lang": "xh"}])
    assert not re.search("Yehova|Moses", result["redacted"])
