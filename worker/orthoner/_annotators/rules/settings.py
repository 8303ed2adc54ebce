"""Whether the rules run."""

from typing import Annotated

from orthoner._base.settings import Settings, about


class RuleSettings(Settings, frozen=True, kw_only=True):
    """Rules"""

    rules: Annotated[bool, about("Also find DATE, TIME, MONEY and PERCENT.")] = False
