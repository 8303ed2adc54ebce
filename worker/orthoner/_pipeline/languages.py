"""Each document's language: the given one, or else the detected one."""

from collections.abc import Sequence

from orthoner._language.detection import Detector
from orthoner._messages.documents import Document
from orthoner._text.plain import Markup, plain_text

_DETECTED_CHARACTERS = 500_000  # A page may open with long styles and scripts.


def languages_of(documents: Sequence[Document], detector: Detector, markup: Markup) -> list[str]:
    texts = [_readable(each, markup) for each in documents if not each.lang]
    detected = iter(detector.detect(texts) if texts else ())
    return [each.lang or next(detected) for each in documents]


def _readable(document: Document, markup: Markup) -> str:
    texts = document.texts
    if "record" in document.copied:
        # Codes and members' names are English in any language, so prose decides if there is any.
        values = [each.text for each in document.passages if each.role != "key"]
        texts = [each for each in values if each.count(" ") > 2 or not each.isascii()] or values
    if len(texts) == 1:
        return _plain(texts[0], markup)
    return " ".join(_plain(text, markup) for text in sorted(texts, key=len, reverse=True))


def _plain(text: str, markup: Markup) -> str:
    plain = plain_text(text[:_DETECTED_CHARACTERS], markup)
    return plain.text if plain else text
