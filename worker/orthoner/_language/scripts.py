"""The language of a text whose script settles it."""

import regex

# Hebrew, Bengali and Tibetan are not here, as each writes several languages that models know.
_LANGUAGE_OF = {
    "Armenian": "hy",
    "Georgian": "ka",
    "Gujarati": "gu",
    "Gurmukhi": "pa",
    "Hangul": "ko",
    "Kannada": "kn",
    "Khmer": "km",
    "Lao": "lo",
    "Malayalam": "ml",
    "Myanmar": "my",
    "Oriya": "or",
    "Sinhala": "si",
    "Tamil": "ta",
    "Telugu": "te",
    "Thai": "th",
}
_ONE_SCRIPT = regex.compile(
    "|".join(
        rf"(?P<{lang}>\p{{{script}}}[\p{{{script}}}\P{{L}}]*+)"
        for script, lang in _LANGUAGE_OF.items()
    )
)
_FIRST_OF_THEM = "\u0531"


def language_of_script(text: str) -> str | None:
    """Only if all of its letters are in that script."""
    match = text >= _FIRST_OF_THEM and _ONE_SCRIPT.fullmatch(text)
    return match.lastgroup if match else None
