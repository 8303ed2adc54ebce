"""Which model serves when none is named."""

import logging
from contextlib import suppress

from orthoner._base.errors import SetupError
from orthoner._model.folder import LARGE_MODEL, SMALL_MODEL, XL_MODEL, find_model
from orthoner._model.settings import ModelSettings

log = logging.getLogger(__name__)


def second_model(settings: ModelSettings) -> str:
    """Empty if there is no cascade."""
    return settings.second_model or (LARGE_MODEL if settings.cascade else "")


def chosen_model(settings: ModelSettings) -> str:
    """With Triton, the best that it holds. Raises UnavailableError while it cannot be asked."""
    if settings.model or second_model(settings) or not settings.triton:
        return settings.model or SMALL_MODEL
    from orthoner._engines.triton import first_held  # gRPC is slow to import.

    versions = {}
    for name in (XL_MODEL, LARGE_MODEL, SMALL_MODEL):
        with suppress(SetupError):  # An image may leave a model out.
            versions[name] = find_model(name).name
    if (held := first_held(settings, versions)) is None:
        raise SetupError(
            f"Triton at {settings.triton} serves none of "
            f"{', '.join(f'{name} version {version}' for name, version in versions.items())}. "
            "Add one to its model repository, or choose another --model."
        )
    log.info("Using %s:%s, the best model that Triton holds.", held, versions[held])
    return held
