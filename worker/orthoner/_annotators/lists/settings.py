"""Which lists are read, and how they match."""

from typing import Annotated

from orthoner._base.settings import Settings, about


class ListSettings(Settings, frozen=True, kw_only=True):
    """Lists"""

    names: Annotated[str, about("A CSV file of names and labels to add, override or drop.")] = ""
    names_ignore_case: Annotated[bool, about("Match those names in any case.")] = False
    names_inflected: Annotated[
        bool, about("Match them with case endings and attached particles too.")
    ] = False
    patterns: Annotated[
        str, about("A file with a label and a regular expression on each line.")
    ] = ""
