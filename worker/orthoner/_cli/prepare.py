from orthoner._base.cache import cache_root
from orthoner._cli.shared import ModelName
from orthoner._language.langid import LangidIdentifier
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings


def prepare(model: ModelName = "") -> None:
    """Build and check a model's vectors, the detector and the places. Then it needs no network.

    They go to ORTHONER_CACHE, or else to ~/.cache/orthoner.
    """
    from orthoner._annotators.linking.gazetteer import Gazetteer

    pipeline = load_pipeline(PipelineSettings.of(model=model), MessageSettings())
    print(f"{pipeline.model} is ready. The cache is {cache_root()}.")
    print(f"The detector knows {len(LangidIdentifier().tags)} languages.")
    print(f"The places for --link have the version {Gazetteer().version}.")
