"""The one place where a manifest's kinds of encoder and reader choose the code that runs them."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from orthoner._base.arrays import Ints
from orthoner._engines import code_input, vector_input
from orthoner._engines.compiled import READ, CompiledEngine
from orthoner._engines.encoding import CodesOf
from orthoner._engines.engine import Codes, Engine, Requests
from orthoner._engines.network import Encoder, Network
from orthoner._engines.onnx import OnnxEngine
from orthoner._engines.piece_encoder import PieceEncoder
from orthoner._engines.probe import INT8_TOLERANCE, TOLERANCE, ProbeCheck
from orthoner._engines.transformer import transformer_engine
from orthoner._engines.word_cache import CachedWords
from orthoner._model.crf import Crf
from orthoner._model.folder import (
    ENCODER_FILE,
    INT8_FILE,
    ONNX_FILE,
    READER_FILE,
    WORDS_FILE,
    ModelFolder,
)
from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import EncoderKind, Manifest
from orthoner._model.settings import ModelSettings

_REQUESTS: dict[EncoderKind, Callable[[Codes, Ints], Requests]] = {
    "vectors": vector_input.padded_requests,
    "codes": code_input.ragged_requests,
    # Small and few, so that even a Triton without a GPU answers within the time limit.
    "transformer": partial(code_input.ragged_requests, size=512, at_once=4),
}


class Model(NamedTuple):
    """A model that is ready to run."""

    manifest: Manifest
    lexicon: Lexicon
    crf: Crf
    network: Network
    words_per_second: float = math.inf  # roughly, of one core of this process


def load_model(settings: ModelSettings, folder: ModelFolder, beside: Model | None = None) -> Model:
    """Raises SetupError. Triton is not called yet: see `Engine.check`.

    It shares the words and their cache with the model `beside`, if that has the same codes.
    """
    manifest = folder.manifest
    if beside and _has_same_codes(manifest, beside.manifest):
        lexicon, network = beside.lexicon, _network(settings, folder, beside.network.encode)
    else:
        lexicon = folder.lexicon()
        network = load_network(settings, folder, lexicon)
    speed = (
        200 if manifest.encoder == "transformer" else 100_000 / manifest.network.get("layers", 1)
    )
    return Model(manifest, lexicon, folder.crf(), network, math.inf if settings.triton else speed)


def load_network(settings: ModelSettings, folder: ModelFolder, lexicon: Lexicon) -> Network:
    if folder.manifest.encoder == "transformer":
        return _network(settings, folder, PieceEncoder(folder.tokenizer(), folder.base.window))
    return _network(settings, folder, CachedWords(lexicon, _word_codes(settings, folder)))


def is_int8(settings: ModelSettings, manifest: Manifest) -> bool:
    """An export leaves out the int8 copy of a network that loses too much in it."""
    return settings.precision == "int8" and INT8_FILE in manifest.checksums


def _has_same_codes(one: Manifest, other: Manifest) -> bool:
    are_codes = one.encoder == other.encoder == "codes"
    return are_codes and one.checksums[ENCODER_FILE] == other.checksums[ENCODER_FILE]


def _word_codes(settings: ModelSettings, folder: ModelFolder) -> CodesOf:
    if folder.manifest.encoder == "codes":
        return code_input.word_codes(folder.arrays(ENCODER_FILE))
    if settings.triton:
        return vector_input.packed_codes
    return vector_input.graph_codes(folder.read(WORDS_FILE), is_int8(settings, folder.manifest))


def _network(settings: ModelSettings, folder: ModelFolder, encode: Encoder) -> Network:
    manifest = folder.manifest
    if settings.triton:
        return Network(encode, _triton_engine(settings, manifest, encode))
    engine = _local_engine(folder, is_int8(settings, manifest))
    probe = ProbeCheck(
        manifest, encode, INT8_TOLERANCE if is_int8(settings, manifest) else TOLERANCE
    )
    probe.judge(
        engine.submit(*probe.batch).result(),
        "The model as it is in the cache",
        "Delete the cache's vectors and transformers folders, and run `orthoner prepare`.",
    )
    return Network(encode, engine)


def _local_engine(folder: ModelFolder, in_int8: bool) -> Engine:
    manifest = folder.manifest
    if manifest.encoder == "transformer":
        return transformer_engine(folder, in_int8)
    if (manifest.encoder, manifest.reader) == ("codes", "bilstm") and in_int8 and READ.is_built:
        return CompiledEngine(folder.arrays(READER_FILE))
    return OnnxEngine(folder.read(INT8_FILE if in_int8 else ONNX_FILE))


def _triton_engine(settings: ModelSettings, manifest: Manifest, encode: Encoder) -> Engine:
    from orthoner._engines.triton import TritonEngine  # gRPC is slow to import.

    return TritonEngine(
        settings, manifest, ProbeCheck(manifest, encode), _REQUESTS[manifest.encoder]
    )
