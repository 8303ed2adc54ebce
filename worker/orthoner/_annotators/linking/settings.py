"""Whether entities are linked."""

from typing import Annotated

from orthoner._base.settings import Settings, about


class LinkSettings(Settings, frozen=True, kw_only=True):
    """Linking"""

    link: Annotated[
        bool, about("Give each entity its full `name`, and an `id` where one is known.")
    ] = False
