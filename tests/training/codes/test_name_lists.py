"""A recipe's lists of names, as facts about words."""

import numpy as np
import pytest

from orthoner import SetupError
from orthoner._model.folder import ENCODER_FILE
from orthoner._model.word_encoder import WordEncoder
from orthoner_train.data.examples import Example
from orthoner_train.networks.codes.word_facts import names_in
from orthoner_train.training import Training


def test_listed_words_have_facts_of_their_own_in_training_and_in_serving(
    data, recipe_with, tmp_path
):
    (tmp_path / "firms.csv").write_text('id,name\n1,Acme\n2,"Globex, Holdings"\n3,\n')
    lists = f'lists = [{{ path = "{tmp_path}/firms.csv", columns = ["name"] }}]'
    model = Training(recipe_with("code = 14", f"code = 14\n{lists}"), data, tmp_path).model
    words, _, rows = model.look_up([Example("en", ["Acme", "Globex", "Acmes", "Initech"], [])])
    assert words.facts[rows].sum(1).tolist() == [1, 1, 1, 0]
    assert len(np.unique(words.facts, axis=0)) == 4
    served = WordEncoder(model.files("toy-small")[ENCODER_FILE]).encoded(words)
    assert served == pytest.approx(model.encoder(words).detach().numpy(), abs=0.08)


def test_a_list_is_read_as_a_spreadsheet_saves_it_and_must_have_its_columns(tmp_path):
    (path := tmp_path / "firms.csv").write_text('Our firms\nID;Name\n1;"Acme\nCorp"\n')
    assert names_in(path, ["name"]) == ["Acme Corp"]
    with pytest.raises(SetupError, match="no column 'alias'"):
        names_in(path, ["name", "alias"])
