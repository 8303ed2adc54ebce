"""The value in "my password is X" or `login=X`, which has no form of its own."""

import re
from collections.abc import Iterator, Sequence

from orthoner._annotators.pii.cues import UNSPACED, UNSPACED_RUN, folded, words
from orthoner._annotators.pii.dates import NUMERIC_DATE
from orthoner._annotators.pii.scan_text import Span

_TOKEN = re.compile(
    r"""(?P<lead>["'»”*]{0,2}[ \t]{0,9}(?P<sign>value=|=>|:=|[:=|>]|-(?= ))?"""
    r"""\*{0,2}(?<!\w\*)[ \t]{0,9})"""
    r"""(?:["'`“„«‘「](?P<quoted>[^\0\n"`”“»」]{1,200}?)["'`”“»’」](?!\w)"""
    rf"|(?P<bare>[{UNSPACED}]{{1,12}}|[^\s\0。、{UNSPACED}]{{1,128}}))"
)
_VALUE_END = re.compile(r"""[&;,]\w+=|</|["'][,;})\]]|[.,;:)\]}"'?”’»]{0,8}$""")
_REST_OF_KEY = re.compile(r"[\w+/=.%~-]*[\w=]", re.ASCII)
_PLACEHOLDER = re.compile(
    rf"[\W_xX]*$|\$\{{|\$[A-Z_]+$|\{{\{{|%\(?\w*\)?s$|<.*>$|</?\w+>|\[[A-Z_ ]+\]?$|\w+://|[~.]?/\w+/"
    rf"|[a-z_][A-Za-z_.]+[(\[](?!\d)|(?:self|this|process|os|args|config|settings|request|req)\.\w"
    rf"|(?:{NUMERIC_DATE})(?:T|$)|\d\d?:\d\d|\d{{1,2}}[a-z]{{0,2}}$|\d+[-+.]\d{{0,2}}$"
)
_OTHER_SETTING = re.compile(r"[A-Za-z_-]{2,}=.")
_EXCLAMATION = re.compile(r"[a-z]+!+")
_PLAIN_WORD = re.compile(r"[^\d!-&*+,.:-@\[-`{-~]+")
# Participles and adjectives, as in "my password is expired".
_STATE = re.compile(
    r"..(?:ed|ing|ly|able|ible|[ai]d[oa]|ée|at[ao]|iert|ny|ne|ый|ен|ан)$|^ge.{4,}[nt]$"
)
_CLAUSE_END = re.compile(r"[.,;!)]| *(?:[\n\0]|$)| (?:and|but|und|et|y|e) ")
_MOST_WORDS = 7  # between a cue and its value


def is_placeholder(value: str) -> bool:
    """Whether it only stands where a secret or a login would: stars, a variable, "none"."""
    return bool(_PLACEHOLDER.match(value)) or folded(value) in words("states")


def value_after(text: str, at: int, takes_words: bool, shortest: int) -> Iterator[Span]:
    """The value that a sign, "is" or a quote ties to the cue that ends at `at`.

    A value that is no plain word may also just follow the cue. A plain word needs `takes_words`.
    """
    others: list[str] = []  # the words so far that are no fillers
    is_stated = False  # Whether the last was "is".
    for _ in range(_MOST_WORDS):
        if not (found := _TOKEN.match(text, at)):
            return
        start, end = _value_of(found)
        value, at = text[start:end], found.end()
        word, is_set = folded(value), bool(found["sign"] or found["quoted"])
        if not is_set and (word in words("copula") or UNSPACED_RUN.fullmatch(value[:4])):
            is_stated, others = True, others + [value] * (len(value) > 5)
        elif is_set or not (word in words("filler") or len(value) < 2):
            is_tied = is_set or is_stated or (found["lead"] and not others)
            if is_tied and len(value) >= shortest and not is_placeholder(value):
                if _is_odd(value, is_set) and (takes_words or " " not in value):
                    rest = _REST_OF_KEY.match(text, end) if end == at else None
                    yield start, rest.end() if rest else end
                    return
                if takes_words and _is_meant(found, end, others, is_set, is_stated):
                    yield start, end
                    return
            others, is_stated = [*others, word], False
        is_type = word in ("str", "string")  # as in `password: str = "..."`
        if (is_set and not is_type) or text[end:at].startswith((".", "?", ";", "&")):
            return
        at -= text[end:at].endswith(":")


def _value_of(token: re.Match[str]) -> Span:
    """Without its quotes, or the punctuation and the further settings after it."""
    if token["quoted"]:
        return token.span("quoted")
    start, end = token.span("bare")
    tail = _VALUE_END.search(token["bare"], 1)
    return start, start + tail.start() if tail else end


def _is_odd(value: str, is_set: bool) -> bool:
    """Whether it is neither a plain word, nor an exclamation or the next setting."""
    if not is_set and (_OTHER_SETTING.match(value) or _EXCLAMATION.fullmatch(value)):
        return False
    return not _PLAIN_WORD.fullmatch(value) or _has_inner_capital(value)


def _is_meant(
    token: re.Match[str], end: int, others: Sequence[str], is_set: bool, is_stated: bool
) -> bool:
    """Of a plain word. Not in "password is expired", nor in "password field is small"."""
    word = folded(token["quoted"] or token.string[token.start("bare") : end])
    if is_set:
        return not others and bool(token["quoted"] or word not in words("stop"))
    is_own = not others or (others[0] in words("stop") and len(others) <= 3)
    is_state = _STATE.search(word) or word.partition("-")[0] in words("states")
    is_last = _CLAUSE_END.match(token.string, end) and not _OTHER_SETTING.match(word)
    return bool(is_stated and is_own and is_last and not is_state and word not in words("stop"))


def _has_inner_capital(word: str) -> bool:
    """Two or more, as "iPhone" has one."""
    return sum(map(str.isupper, word[1:])) > 1 and word.isalpha() and not word.isupper()
