"""Documents' text on a terminal."""

import orjson
import pytest

from tests.evaluation.helpers import entity
from tests.support import run_cli

CODES = "\x1b]0;x\x07\x9b"
GOLD = {
    "id": f"ring{CODES}",
    "lang": "en",
    "text": f"bell {CODES} Oslo",
    "entities": [entity(0, 4, f"ring{CODES}"), entity(13, 17)],
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", [["evaluate"], ["evaluate", "--json"], ["tag", "--pretty"]], ids=" ".join
)
def test_control_codes_never_reach_the_terminal(command):
    output = run_cli(*command, "-", stdin=orjson.dumps(GOLD)).stdout
    assert "ring" in output
    assert not set(output) & set("\x1b\x07\x9b")
