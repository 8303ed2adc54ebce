"""Other models and users' lists have other words for PER, LOC and ORG."""

from functools import lru_cache

from orthoner._text.words import word_set

_KINDS = {
    **dict.fromkeys(word_set("LOC LOCATION GPE PLACE CITY COUNTRY"), "LOC"),
    **dict.fromkeys(word_set("PER PERS PERSON HUMAN"), "PER"),
    **dict.fromkeys(word_set("ORG ORGANIZATION ORGANISATION COMPANY"), "ORG"),
}


@lru_cache(1024)
def kind_of(label: str) -> str:
    """PER, LOC or ORG for any usual word for them, and else the label."""
    return _KINDS.get(label.upper(), label)
