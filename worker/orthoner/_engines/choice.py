"""Which model serves when none is named."""

import logging
from contextlib import suppress

from orthoner._base.errors import SetupError
from orthoner._model.folder import LARGE_MODEL, SMALL_MODEL, find_model
from orthoner._model.settings import ModelSettings

log = logging.getLogger(__name__)


def chosen_model(settings: ModelSettings) -> str:
    """With Triton, the best that it holds. Raises UnavailableError while it cannot be asked."""
    if settings.model or settings.cascade or not settings.triton:
        return settings.model or SMALL_MODEL
    from orthoner._engines.triton import first_held  # gRPC is slow to import.

    versions = {}
    for name in (LARGE_MODEL, SMALL_MODEL):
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
