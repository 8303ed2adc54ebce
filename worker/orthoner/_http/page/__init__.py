"""The page on which to try a server. The report marks names in text with the same code."""

import html
from importlib.resources import files

import orjson

from orthoner._messages.documents import Decoder


def page_files(
    decoder: Decoder, has_token: bool, emits_records: bool
) -> list[tuple[str, str, str]]:
    """The path, body and media type of each file that the server must offer."""
    server = {
        # Without a field, the page sends the bare text.
        "field": decoder.text_field if decoder.input_format == "json" else "",
        "hasToken": has_token,
        "emitsRecords": emits_records,
    }
    index = page_file("index.html").replace("$server", html.escape(orjson.dumps(server).decode()))
    return [
        ("/", index, "text/html"),
        ("/page.js", page_file("marks.js") + page_file("page.js"), "text/javascript"),
        ("/page.css", page_file("marks.css") + page_file("page.css"), "text/css"),
    ]


def page_file(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
