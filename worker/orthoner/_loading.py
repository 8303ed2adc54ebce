"""From settings to a pipeline."""

from pathlib import Path

from orthoner._engines.engine import Engine
from orthoner._engines.probe import ProbeCheck
from orthoner._errors import DocumentError, SetupError
from orthoner._language.detect import FastTextIdentifier, Identifier, LangidIdentifier
from orthoner._model.folder import ONNX_FILE, ModelFolder
from orthoner._pipeline import Pipeline
from orthoner._settings import MessageSettings, ModelSettings


def load_pipeline(settings: ModelSettings, messages: MessageSettings) -> Pipeline:
    """Raises SetupError. Triton is not called yet: see `Pipeline.check_engine`."""
    folder = ModelFolder.open(settings.model)
    lexicon = folder.lexicon()
    engine = _engine(settings, folder, ProbeCheck(folder.manifest, lexicon))
    identifier: Identifier = (
        FastTextIdentifier(Path(settings.language_model))
        if settings.language_model
        else LangidIdentifier()
    )
    pipeline = Pipeline(
        folder.manifest, lexicon, folder.crf(), engine, identifier, messages.offset_unit
    )
    try:
        pipeline.given_language(messages.lang)
    except DocumentError as error:
        raise SetupError(f"--lang {messages.lang!r}: {error.detail}") from error
    return pipeline


def _engine(settings: ModelSettings, folder: ModelFolder, probe: ProbeCheck) -> Engine:
    # Imported here, because each is slow to import and only one is needed.
    if settings.triton:
        from orthoner._engines.triton import TritonEngine

        return TritonEngine(settings, folder.manifest, probe)
    from orthoner._engines.onnx import OnnxEngine

    engine = OnnxEngine(folder.read(ONNX_FILE))
    remedy = "Delete the cache's vectors folder, and run `orthoner prepare`."
    probe.judge(engine.emissions([probe.batch])[0], "The model with the cached vectors", remedy)
    return engine
