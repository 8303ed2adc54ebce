from orthoner._cache import cache_root
from orthoner._cli.shared import ModelName
from orthoner._language.langid import LangidIdentifier
from orthoner._loading import load_pipeline
from orthoner._model.folder import DEFAULT_MODEL
from orthoner._settings import MessageSettings, ModelSettings


def prepare(model: ModelName = DEFAULT_MODEL) -> None:
    """Build and check a model's vectors and the detector. After that it needs no network.

    They go to ORTHONER_CACHE, or else to ~/.cache/orthoner.
    """
    pipeline = load_pipeline(ModelSettings(model=model), MessageSettings())
    LangidIdentifier().guesses("ready")
    print(f"{pipeline.model} is ready. Its vectors are in {cache_root() / 'vectors'}.")
