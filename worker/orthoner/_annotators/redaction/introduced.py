"""Words that stand where a letter has a name. The model takes April for a month even there."""

import re

import numpy as np

from orthoner._annotators.document_batch import DocumentBatch
from orthoner._base.arrays import Ints
from orthoner._base.settings import listed
from orthoner._text.characters import LETTER, UPPER, traits_of

_GREETINGS = listed(
    """hi, hello, hey, dear, hallo, liebe, lieber, moin, bonjour, salut, cher, chère, hola,
    estimado, estimada, olá, oi, prezado, prezada, ciao, gentile, hoi, beste, hej, hei, cześć,
    merhaba, привет, здравствуйте, уважаемый, уважаемая"""
)
_FAREWELLS = listed(
    """thanks, thank you, regards, cheers, sincerely, best, wishes, danke, gruß, grüße, grüßen,
    mfg, lg, vg, merci, cordialement, gracias, saludos, saludo, atentamente, obrigado, obrigada,
    atenciosamente, grazie, saluti, groet, groeten, mvh, hilsen, terveisin, pozdrawiam, спасибо,
    уважением"""
)
_INTRODUCTIONS = listed(
    """my name is, mein name ist, ich heiße, herr, herrn, frau, m'appelle, m’appelle, me llamo,
    mi nombre es, me chamo, meu nome é, mi chiamo, mijn naam is, jag heter, nazywam się,
    меня зовут, мене звати, nama saya, ονομάζομαι"""
)
_TITLES = listed("Mr, Mrs, Ms, Mme, Sra")  # only so written: not MS Teams, nor 5 ms
_FIELDS = listed(
    "name, first name, last name, surname, vorname, nachname, prénom, nombre, nome, имя"
)
_LAST_WORDS = {
    re.split(r"\W", each)[-1] for each in (*_GREETINGS, *_FAREWELLS, *_INTRODUCTIONS, *_FIELDS)
} | {"m'appelle", "m’appelle", *map(str.lower, _TITLES)}
_REACH = 24  # characters


def _any_of(phrases: list[str]) -> str:
    return rf"\b(?:{'|'.join(phrases)})"


# What stands before the word, and what must follow it.
_FRAMES = [
    (re.compile(rf"(?im){before}\Z"), re.compile(after))
    for before, after in (
        (rf"{_any_of(_GREETINGS)},? ", r" ?[,!:\r\n]"),
        (rf"{_any_of(_FAREWELLS)}(?:[,!.]\s*| *[\r\n]\s*)", r"[ .!]*(?:[\r\n]|\Z)"),
        (rf"{_any_of(_INTRODUCTIONS)} ", ""),
        (rf"(?-i:{_any_of(_TITLES)})\.? ", ""),
        (rf"^{_any_of(_FIELDS)} ?:[ \t]*", r" *(?:[\r\n]|\Z)"),
    )
]


def introduced_tokens(batch: DocumentBatch) -> Ints:
    """Those with a capital, after a greeting, a farewell or an introduction."""
    tokens, traits = batch.tokens, traits_of(batch.points[batch.tokens.starts])
    words = np.flatnonzero(traits & LETTER)
    is_capital = traits[words[1:]] & UPPER > 0
    before, own = words[:-1][is_capital], words[1:][is_capital]
    edges = zip(tokens.starts[before].tolist(), tokens.ends[before].tolist(), strict=True)
    cued = own[np.array([tokens.text[a:b].lower() in _LAST_WORDS for a, b in edges], bool)]
    return np.array([token for token in cued.tolist() if _is_in_frame(batch, token)], np.int64)


def _is_in_frame(batch: DocumentBatch, token: int) -> bool:
    index = int(batch.document_of(np.array([token]))[0])
    text, shift = batch.plain_texts[index], int(batch.offsets[index])
    start, end = int(batch.tokens.starts[token]) - shift, int(batch.tokens.ends[token]) - shift
    return any(
        after.match(text, end) and before.search(text, max(start - _REACH, 0), start)
        for before, after in _FRAMES
    )
