import logging

from orthoner._base.cache import cache_root
from orthoner._base.errors import OrthonerError
from orthoner._cli.shared import ModelName
from orthoner._language.langid import LangidIdentifier
from orthoner._messages.settings import MessageSettings
from orthoner._model.folder import FIRST_MODEL
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings

log = logging.getLogger(__name__)


def prepare(model: ModelName = "") -> None:
    """Build and check a model's vectors, the detector and the places. Then it needs no network.

    They go to ORTHONER_CACHE, or else to ~/.cache/orthoner. Without --model it also tries
    `multilingual`, a download of 714 MB, which a worker takes if Triton holds no other.
    """
    from orthoner._annotators.linking.gazetteer import Gazetteer

    _check(model)
    print(f"The detector knows {len(LangidIdentifier().tags)} languages.")
    print(f"The places for --link have the version {Gazetteer().version}.")
    if not model:
        try:
            _check(FIRST_MODEL)
        except OrthonerError as error:
            log.warning("%s is not ready, and no other model needs it. %s", FIRST_MODEL, error)


def _check(model: str) -> None:
    pipeline = load_pipeline(PipelineSettings.of(model=model), MessageSettings())
    print(f"{pipeline.model} is ready. The cache is {cache_root()}.")
