"""The summary as a Markdown parser reads it."""

import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from orthoner._base.terminal import printable
from orthoner._evaluation.markdown import as_markdown
from orthoner._evaluation.tables import Summary, Table

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|&#~$!\n a-", "``", "<img src=x>", "&amp;", "@team", "#12", ":tada:"]
PIECES += ["https://example.com", "www.example.com", "GH-12", "\x1b", "القاهرة"]
FORGE_LINKS = re.compile(r"@|#\d|://|www\.|:\w+:|GH-\d|\$")


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_users_text_stays_text_in_a_title_a_note_and_a_cell(text):
    text = f"x {text}"
    summary = Summary(text, [text], [Table("t", ["a", "b"], [[text, "1"]])])
    runs = [token.children for token in PARSER.parse(as_markdown(summary)) if token.children]
    plain = " ".join(printable(text).split())
    read = ["".join(child.content for child in run) for run in runs]
    assert read == [plain, plain, "t", "a", "b", plain, "1"]
    for child in (child for run in runs for child in run if child.type != "code_inline"):
        assert child.type == "text"
        assert not FORGE_LINKS.search(child.content)


def test_it_fits_a_comment_however_much_there_is():
    tables = [Table("t", ["a"], [["x" * 1000]] * 500)] * 5
    written = as_markdown(Summary("title", ["note"], tables))
    assert len(written) < 65_536
    assert "And 400 more." in written
    assert written.endswith("|\n\nThe rest is left out.")
