"""Languages by name, from the Unicode CLDR through Babel."""

import pickle
import re
import unicodedata
from functools import cache
from pathlib import Path

LONGEST_NAME = 60
_ALSO = {
    "farsi": "fa",
    "mandarin": "zh",
    "bengali": "bn",
    "tagalog": "tl",
    "slovene": "sl",
    "castellano": "es",
    "bahasa indonesia": "id",
    "bahasa melayu": "ms",
    "汉语": "zh",
    "漢語": "zh",
    "简体中文": "zh",
    "繁體中文": "zh",
}
_WIDELY_USED = ("de", "es", "fr", "it", "nl", "pt", "ru", "ja", "zh")


def tag_named(name: str) -> str | None:
    """For `German`, `Deutsch`, `allemand` or `German (Austria)`."""
    if len(name) > LONGEST_NAME:
        return None
    key = _key(re.split(r"[(,]", name)[0])
    return _ALSO.get(key) or _english_names().get(key) or _other_names().get(key)


def _key(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold().replace("_", " "))
    return " ".join(re.sub("[\u0300-\u036f]", "", letters).split())


@cache
def _english_names() -> dict[str, str]:
    return {_key(name): tag for tag, name in _names_in("en").items()}


@cache
def _other_names() -> dict[str, str]:
    """A language's name for itself wins over another's word for a third."""
    from babel import localedata

    names = {_key(name): tag for lang in _WIDELY_USED for tag, name in _names_in(lang).items()}
    own = (tag for tag in sorted(localedata.locale_identifiers()) if len(tag) == 2 or tag == "fil")
    return names | {_key(name): tag for tag in own if (name := _names_in(tag).get(tag))}


def _names_in(lang: str) -> dict[str, str]:
    from babel import localedata

    # Babel's own loader would keep all of every locale in memory for good.
    data = pickle.loads(Path(localedata.resolve_locale_filename(lang)).read_bytes())
    return dict(data.get("languages", {}))
