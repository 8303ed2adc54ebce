"""Sentences as two lists, `tokens` and `ner_tags`, as Hugging Face's data sets have them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from orthoner._base.errors import SetupError
from orthoner._base.files import read_text
from orthoner._base.settings import listed
from orthoner._data.corpora.exports import parse_json
from orthoner._data.corpora.labelled import JoinedText, Sentence
from orthoner._data.corpora.list_cells import list_in
from orthoner._data.corpora.tags import spans_of_tags

TOKEN_KEYS = ("tokens", "words")
_TAG_KEYS = ("ner_tags", "ner", "ner_labels", "tags", "labels", "label")
# Where the names of tags are, in files of Hugging Face's and beside a list of sentences.
_NAMES_KEYS = ("names", "id2label", "label_list", "label_names", "tag_names", "classes")
_ABOVE_NAMES = ("info", "features", "feature", "List", *_TAG_KEYS)
_TAG = re.compile(r"(?![BIESLUMW][-_]$)[^\W\d_]\S*")


class TokenLists(NamedTuple):
    tokens: list[str]
    tags: list[Any]

    def sentence(self, names: Sequence[str] = ()) -> Sentence:
        """Raises ValueError with the cause and the remedy."""
        if len(self.tokens) != len(self.tags):
            raise ValueError(
                f"there are {len(self.tokens)} tokens and {len(self.tags)} tags. Give one for each"
            )
        tags = [_named(tag, names) for tag in self.tags]
        return Sentence([token or " " for token in self.tokens], spans_of_tags(tags), tags)

    def named(self, names: Sequence[str]) -> list[Any]:
        """The tags, with those numbers replaced that have a name."""
        by_number = {str(number): name for number, name in enumerate(names)}
        return [by_number.get(str(tag), tag) for tag in self.tags]


def token_lists(record: object) -> TokenLists | None:
    if not isinstance(record, Mapping):
        return None
    tokens = list_in(next((record[key] for key in TOKEN_KEYS if key in record), None))
    if tokens is None or not all(isinstance(token, str) for token in tokens):
        return None
    for tags in (list_in(record.get(key)) for key in _TAG_KEYS):
        if (tags or tags == tokens) and all(isinstance(tag, str | int) for tag in tags):
            return TokenLists(tokens, tags)
    return None


def placed_in(text: str, tokens: Sequence[str]) -> JoinedText:
    """Raises ValueError unless the text holds the tokens in order."""
    starts, ends = [], [0]
    for token in tokens:
        starts.append(text.find(token, ends[-1]))
        if starts[-1] < 0 or text[ends[-1] : starts[-1]].strip():
            raise ValueError("the tokens are not those of the text. Leave out the text")
        ends.append(starts[-1] + len(token))
    return JoinedText(text, starts, ends[1:])


def _named(tag: object, names: Sequence[str]) -> str:
    tag = str(tag).strip()
    if tag.isdecimal() and int(tag) < len(names):
        return names[int(tag)]
    if tag.lstrip("-").isdecimal():
        raise ValueError(
            f"the tag {tag[:20]} is a number without a name. Name them all in order, as in "
            "--tag-names O,B-PER,I-PER, or give that flag a file of them"
        )
    if not _TAG.fullmatch(tag):
        raise ValueError(f"{tag[:40]!r} is no tag such as O or B-LOC. Correct it")
    return tag


def given_tag_names(setting: str) -> list[str]:
    """Of `--tag-names`: names with commas between, or a file of them as JSON or as lines."""
    if "," in setting or not setting:
        names = list_in(setting) or [name.strip() for name in setting.split(",") if setting]
    elif (text := read_text(Path(setting)).strip()).startswith(("[", "{")):
        names = tag_names_in(parse_json(Path(setting), 1, text))
    else:
        names = listed(text.replace("\n", ","))
    if setting and not (names and all(isinstance(n, str) and _TAG.fullmatch(n) for n in names)):
        raise SetupError(
            f"--tag-names {setting}: expected the tags in the order of their numbers, as in "
            "O,B-PER,I-PER, or a file with one on each line."
        )
    return names


def tag_names_in(value: object, depth: int = 6) -> list[str]:
    """In a list, a map from numbers or to them, or a data set's description. Else empty."""
    if isinstance(value, Mapping) and value:
        for pairs in (value.items(), [(number, name) for name, number in value.items()]):
            by_number = {str(number): name for number, name in pairs}
            if by_number.keys() == set(map(str, range(len(value)))):
                return tag_names_in([by_number[str(number)] for number in range(len(value))])
        below = (value.get(key) for key in (*_NAMES_KEYS, *_ABOVE_NAMES) if depth)
        return next(filter(None, (tag_names_in(each, depth - 1) for each in below)), [])
    is_names = isinstance(value, list) and all(
        isinstance(name, str) and _TAG.fullmatch(name) for name in value
    )
    return value if isinstance(value, list) and is_names and len(set(value)) == len(value) else []
