"""`--link` joins the forms of a name within a document, and gives listed names their ids."""

import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orthoner import SetupError
from orthoner._annotators.linking import joining
from orthoner._annotators.lists.names_file import read_entries
from tests.support import tag_one


def names(entities):
    return [each["name"] for each in entities]


@pytest.mark.parametrize(
    ("lang", "text", "name"),
    [
        ("en", "[Scholz|PER] [O. Scholz|PER] [Olaf Scholz|PER] [SCHOLZ's|PER]", "Olaf Scholz"),
        ("en", "[George Bush|PER] [George W. Bush|PER] [Bush|PER]", "George W. Bush"),
        ("en", "[President Macron|PER] [Emmanuel Macron|PER] [Mr. Macron|PER]", "Emmanuel Macron"),
        ("en", "[Olaf\nScholz|PER] and [Olaf|PER]", "Olaf Scholz"),
        ("en", "[Acorn|ORG] is [Acorn Inc.|ORG]", "Acorn Inc."),
        ("en", "[Goldman Sachs|ORG] or [Goldman|ORG]", "Goldman Sachs"),
        ("en", "[BoE|ORG] or the [Bank of England|ORG]", "Bank of England"),
        ("en", "[U.N.|ORG], [UN|MISC], [United Nations|ORG]", "United Nations"),
        ("de", "[Nordische Zentralbank|ORG] ([NZB|ORG])", "Nordische Zentralbank"),
        ("ru", "[Путина|PER] и [Владимиру Путину|PER], [Владимир Путин|PER]", "Владимир Путин"),
        ("fi", "[Halosen|PER] ja [Tarja Halonen|PER]", "Tarja Halonen"),
        ("ar", "[وسوناطراكو|ORG] [سوناطراكو|ORG]", "سوناطراكو"),
        ("ja", "[安倍|PER]と[安倍晋三|PER]", "安倍晋三"),
        ("ja", "[ヤマト自動車|ORG]と[ヤマト|ORG]", "ヤマト自動車"),
        ("zh", "[阿里巴巴|ORG]和[阿里巴巴集团|ORG]", "阿里巴巴集团"),
        ("ko", "[삼성전자는|ORG] [삼성전자가|ORG]", "삼성전자"),
        ("de", "[Deutschen Bank|ORG], [Deutsche Bank|ORG]", "Deutsche Bank"),
        ("fr", "[Emmanuel Macron|PER] et [M. Macron|PER]", "Emmanuel Macron"),
    ],
)
def test_the_forms_of_a_name_share_its_fullest(link, lang, text, name):
    assert set(names(link(text, lang=lang))) == {name}


@pytest.mark.parametrize(
    "text",
    [
        "[Bill Clinton|PER], [Hillary Clinton|PER] and [Clinton|PER]",
        "[Siemens|ORG] sells [Siemens Energy|ORG]",
        "[TUC Youth Council|ORG] of the [TUC|ORG]",
        "[Henry Ford|PER] made [Ford|ORG]",
        "[North Narnia] and [Narnia]",
        "[William|PER] and [Williams|PER]",
        "[C++|MISC], [C#|MISC] and [C|MISC]",
        "[East Trade Office|ORG], [East Town Opera|ORG], [ETO|ORG]",
        "[George H. W. Bush|PER] and [George W. Bush|PER]",
        "[Donald Trump Jr.|PER] and [Donald Trump|PER]",
        "[🎉|PER] [🎈|PER]",
    ],
)
def test_different_or_doubtful_names_stay_apart(link, text):
    entities = link(text)
    assert names(entities) == [each["text"] for each in entities]


def test_the_fields_of_a_document_join_and_documents_do_not(link):
    texts = ("[Scholz|PER]", "[Olaf Scholz|PER]", "[Scholz|PER]")
    assert names(link(*texts, owners=[0, 0, 1])) == ["Olaf Scholz", "Olaf Scholz", "Scholz"]


@given(
    st.lists(
        st.tuples(
            st.text("aAB .,'(-İßд安وⁿ\u0301\u200b", min_size=1, max_size=7),
            st.sampled_from(["PER", "ORG", "LOC"]),
        )
    ),
    st.sampled_from(["en", "ru", "ar", "hu", "und"]),
)
def test_every_entity_gets_a_name_however_odd_its_text(link, spans, lang):
    entities = link("(".join(f"[{text}|{label}]" for text, label in spans), lang=lang)
    assert [each["text"] for each in entities] == [text for text, _ in spans]
    assert all(names(entities))


def test_a_name_is_plain_text_and_the_result_names_the_gazetteer():
    script = {"ada": "B-PER", "roe": "I-PER"}
    result = tag_one("<b>Ada</b>&nbsp;Roe", script, markup="html", link=True)
    assert names(result["entities"]) == ["Ada Roe"]
    assert result["lists"].keys() == {"places"}


@pytest.mark.parametrize(
    "text",
    [
        "name,label,id\nAcme Rockets,ORG,c:7\nACMR,ORG,c:7\n",
        "alias,label,id,name\nACMR,ORG,c:7,Acme Rockets\n",
        "ID;Canonical;Text;Label\nc:7;;ACMR;ORG\nc:7;Acme Rockets;Acme;ORG\n",
        "text\tlabel\tid\tname\nACMR\tORG\tc:7\nRocket Co\tORG\tc:7\tAcme Rockets\n",
    ],
)
def test_listed_aliases_share_an_id_and_a_name(tmp_path, text):
    (path := tmp_path / "n").write_text(text)
    entities = tag_one("ACMR is Acme Rockets", {}, names=str(path), link=True)["entities"]
    assert [(each["name"], each["id"]) for each in entities] == [("Acme Rockets", "c:7")] * 2
    assert "id" not in tag_one("ACMR", {}, names=str(path))["entities"][0]


def test_a_listed_id_wins_over_geonames_and_reaches_short_forms(tmp_path):
    (path := tmp_path / "n").write_text("name,label,id\nOslo,LOC,depot:1\nAda Roe,PER,staff:2\n")
    script = {"oslo": "B-LOC", "roe": "B-PER"}
    entities = tag_one("Roe left Oslo. Ada Roe", script, names=str(path), link=True)["entities"]
    assert [each["id"] for each in entities] == ["staff:2", "depot:1", "staff:2"]


def test_a_name_to_show_that_is_too_long_is_an_error_with_its_line(tmp_path):
    (tmp_path / "n").write_text(f"text,label,name\nA,ORG,A\nB,ORG,{'b ' * 65}\n")
    with pytest.raises(SetupError, match="n:3: the name has 65 tokens"):
        read_entries(tmp_path / "n")


def linked_by_list(tmp_path, rows, text, script):
    (path := tmp_path / "n").write_text(f"alias,label,id,name\n{rows}")
    entities = tag_one(text, script, names=str(path), link=True)["entities"]
    return [(each["name"], each.get("id")) for each in entities]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ivanka Trump spoke. Trump said no.", [("Ivanka Trump", None)] * 2),
        ("And then Trump said no.", [("Donald Trump", "p:45")]),
        ("Donald John Trump spoke. Trump said no.", [("Donald Trump", "p:45")] * 2),
    ],
)
def test_a_fuller_name_in_the_document_wins_over_a_listed_part(tmp_path, text, expected):
    script = {"ivanka": "B-PER", "donald": "B-PER", "john": "I-PER", "trump": "I-PER"}
    assert linked_by_list(tmp_path, "Trump,PER,p:45,Donald Trump", text, script) == expected


def test_a_listed_id_reaches_no_one_with_other_initials_and_no_subsidiary(tmp_path):
    script = {"george": "B-PER", "acme": "B-LOC", "foods": "I-LOC"}
    script |= dict.fromkeys(["h", "w", "h.", "w.", ".", "bush"], "I-PER")
    rows = "George H. W. Bush,PER,p:41\nAcme,LOC,c:1"
    text = "George H. W. Bush and George W. Bush saw Acme Foods and Acme"
    found = linked_by_list(tmp_path, rows, text, script)
    assert [own_id for _, own_id in found] == ["p:41", None, None, "c:1"]


def test_a_name_is_compared_with_few_others_however_many_begin_alike(link, monkeypatch):
    compared, chance = [], random.Random(0)
    monkeypatch.setattr(joining, "is_same", lambda *pair: compared.append(pair))
    words = ["Mar" + "".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(1000)]
    link(" ".join(f"[Ann {word}|PER] [{word}|PER]" for word in words))
    assert len(compared) == 1000


def test_a_listed_id_wins_over_a_shipped_one(tmp_path):
    found = linked_by_list(tmp_path, "EU,ORG,b:1\nMicrosoft,ORG,c:2", "EU and Microsoft", {})
    assert found == [("EU", "b:1"), ("Microsoft", "c:2")]
