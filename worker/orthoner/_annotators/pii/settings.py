"""Whether personal data is looked for, and of which countries."""

from typing import Annotated

from orthoner._base.settings import Settings, about, about_repeated


class PiiSettings(Settings, frozen=True, kw_only=True):
    """Personal data"""

    pii: Annotated[bool, about("Also find EMAIL, PHONE, IBAN, CARD and IP.")] = False
    phone_regions: Annotated[
        str,
        about_repeated("Countries of national phone numbers, as in DE,AT. Else by the language."),
    ] = ""
