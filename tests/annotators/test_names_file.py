"""Files of names in which it is not plain which cell is the label."""

import pytest

from orthoner import SetupError
from orthoner._annotators.lists.names_file import read_names


@pytest.fixture
def read(tmp_path):
    def names_in(text):
        (tmp_path / "n").write_text(text)
        return read_names(tmp_path / "n")

    return names_in


@pytest.mark.parametrize(
    "text",
    [
        "ORG,Acme\nORG,IBM\nPER,Ada Roe\n",
        "ORG\tAcme\nORG\tIBM\nPER\tAda Roe\n",
        "Customers\n\nname,label\nAcme,ORG\nIBM,ORG\nAda Roe,PER\n",
        "Customers;May\n;\nCategory;Firm\nORG;Acme\nORG;IBM\nPER;Ada Roe\n",
        "name,label\nAcme,ORG\nname,label\nIBM,ORG\nAda Roe,PER\n",
        "Acme,ORG,checked\nIBM,ORG\nAda Roe,PER,Q42\n",
        "Acme, ORG\nIBM, ORG\nAda Roe, PER\n",
        "Acme,Org\nIBM,ORG\nAda Roe,PER\n",
    ],
)
def test_every_layout_gives_the_same_names(read, text):
    assert read(text) == [("Acme", "ORG"), ("IBM", "ORG"), ("Ada Roe", "PER")]


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("DRUG,aspirin\nDRUG,codeine\n", [("aspirin", "DRUG"), ("codeine", "DRUG")]),
        ("AAPL,ticker\nMSFT,ticker\n", [("AAPL", "ticker"), ("MSFT", "ticker")]),
        ("Aspirin,Drug\nFever,Symptom\n", [("Aspirin", "Drug"), ("Fever", "Symptom")]),
        ("Aspirin, Drug\nCodeine, Drug\n", [("Aspirin", "Drug"), ("Codeine", "Drug")]),
        ("Aspirin, DRUG\nRex, PET\n", [("Aspirin", "DRUG"), ("Rex", "PET")]),
        ("Acme,संस्था\n", [("Acme", "संस्था")]),
        ("Acme,TAG\n", [("Acme", "TAG")]),
        ('"Bennett, Laura",PER\n', [("Bennett, Laura", "PER")]),
        ('"Weird Al" Yankovic\tPER\n', [('"Weird Al" Yankovic', "PER")]),
        ('"Weird Al" Yankovic,PER\n', [('"Weird Al" Yankovic', "PER")]),
    ],
)
def test_any_label_and_any_name_will_do(read, text, entries):
    assert read(text) == entries


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Acme,ORG\nBennett, Laura\n", "n:2: 'Laura' seems to be part of the name"),
        ("Acme, ORG\nBennett, Laura\n", "n:2: 'Laura'"),
        ("Bennett, Laura\nRoe, Ada\n", "n:1: 'Laura'"),
        ("Acme,ORG\nBENNETT, LAURA\n", "n:2: 'LAURA'"),
        ("Acme,ORG\nRoe, LLC\nDoe, LLC\n", "n:2: 'LLC'"),
        ("Roe, LLC,ORG\n", "n:1: expected a name and a label"),
        ("name,label,id\nBennett, Laura,PER\n", "n:2: 'Laura'"),
        ("Customers\nAcme,ORG\n", "n:1: .*before a title"),
        ("Customers,May 2026\nAcme,ORG\n", "n:1: this seems to be a title"),
        ("Firma;Art\nAcme;ORG\n", "n:1: this seems to be a title or a heading"),
        ("Acme,ORG\nRoe,PER\nORG,IBM\n", "n:3: .*swapped"),
        ("Drug,Aspirin\nDrug,Codeine\n", "n:1: either column.*`label,name`"),
    ],
)
def test_a_doubtful_row_is_an_error_with_its_line(read, text, message):
    with pytest.raises(SetupError, match=message):
        read(text)


def test_a_label_unlike_the_others_is_taken_with_a_warning(read, caplog):
    assert read("Acme,ORG\nWidget,Gadget\n")[1] == ("Widget", "Gadget")
    assert "n:2: taking 'Gadget' as a label" in caplog.text


def test_names_in_capitals_with_labels_in_lower_case_are_read_with_a_warning(read, caplog):
    assert read("NASA,agency\nIBM,vendor\n") == [("NASA", "agency"), ("IBM", "vendor")]
    assert "either column" in caplog.text
