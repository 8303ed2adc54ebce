"""The `config.pbtxt` that all versions of a model share."""

from orthoner._engines import code_input, piece_encoder, vector_input
from orthoner._model.manifest import Manifest
from orthoner._text.features import FEATURE_COLUMNS

REQUEST_SIZES = (
    'batch_input { target_name: "counts__1" kind: BATCH_ELEMENT_COUNT data_type: TYPE_INT32 '
    f'source_input: "{code_input.INPUT_NAME}" }}'
)
PLACEHOLDER_VERSION = "0"
_MOST_PIECE_REQUESTS = 32
_WARM_UPS = ((1, 16), (64, 32))  # sentences, width
_SERVING = [
    "",
    "# Each worker pins its version, so old and new ones can run side by side.",
    "version_policy { all {} }",
    "# Every GPU if there is one, otherwise the CPU.",
    "instance_group { kind: KIND_AUTO }",
    "dynamic_batching { max_queue_delay_microseconds: 1000 }",
    "# The optimiser would stall requests to recompile for each new shape.",
    'parameters { key: "DISABLE_OPTIMIZED_EXECUTION" value { string_value: "true" } }',
    "# Torch would start a thread for each of the host's cores, whatever the container may use.",
    'parameters { key: "INTRA_OP_THREAD_COUNT" value { string_value: "1" } }',
]


def triton_config(manifest: Manifest) -> str:
    rest = _padded(manifest.dimension) if manifest.encoder == "vectors" else _ragged(manifest)
    return "\n".join([f'name: "{manifest.name}"', 'platform: "pytorch_libtorch"', *rest]) + "\n"


def takes_request_sizes(manifest: Manifest) -> bool:
    """Whether its TorchScript is told where each merged request ends. Before format 3 none was."""
    return manifest.format >= 3 and manifest.encoder != "vectors"


def code_width(manifest: Manifest) -> int:
    if manifest.encoder == "transformer":
        return piece_encoder.CODE_WIDTH
    return int(manifest.network["encoder"]["code"]) + len(code_input.PINS)


def placeholder_config(name: str) -> str:
    lines = [
        "# A placeholder, so that Triton loads this repository. It serves no version of the model.",
        f"# `orthoner export {name}` writes the TorchScript, and replaces this file.",
        f'name: "{name}"',
        'platform: "pytorch_libtorch"',
        'input { name: "input__0" data_type: TYPE_FP32 dims: [ 1 ] }',
        'output { name: "output__0" data_type: TYPE_FP32 dims: [ 1 ] }',
        f"version_policy {{ specific {{ versions: {PLACEHOLDER_VERSION} }} }}",
        "instance_group { kind: KIND_CPU }",
    ]
    return "\n".join(lines) + "\n"


def _padded(dimension: int) -> list[str]:
    def inputs(width: int) -> dict[str, str]:
        layouts = (
            f"data_type: TYPE_FP16 dims: [ {width}, {dimension} ]",
            f"data_type: TYPE_INT32 dims: [ {width}, {FEATURE_COLUMNS} ]",
            "data_type: TYPE_INT32 dims: [ 1 ]",
        )
        return dict(zip(vector_input.INPUT_NAMES, layouts, strict=True))

    return [
        f"max_batch_size: {vector_input.MAX_BATCH_SIZE}",
        "",
        *(f'input {{ name: "{key}" {layout} }}' for key, layout in inputs(-1).items()),
        "# The number of tags may differ between versions.",
        f'output {{ name: "{vector_input.OUTPUT_NAME}" data_type: TYPE_FP32 dims: [ -1, -1 ] }}',
        *_SERVING,
        *(line for size, width in _WARM_UPS for line in _warm_up(size, width, inputs(width))),
    ]


def _ragged(manifest: Manifest) -> list[str]:
    source, target = code_input.INPUT_NAME, code_input.OUTPUT_NAME
    tags = 2 * len(manifest.labels) + 1
    kind, width, most = "TYPE_UINT8", code_width(manifest), code_input.MAX_BATCH_SIZE
    if manifest.encoder == "transformer":
        kind, tags, most = "TYPE_INT32", 2 * tags, _MOST_PIECE_REQUESTS
    return [
        f"max_batch_size: {most}",
        "",
        "# A request is the tokens of many sentences, end to end. Requests of any length merge.",
        f'input {{ name: "{source}" data_type: {kind} dims: [ -1, {width} ] '
        "allow_ragged_batch: true }",
        *([REQUEST_SIZES] if takes_request_sizes(manifest) else []),
        f'output {{ name: "{target}" data_type: TYPE_FP32 dims: [ -1, {tags} ] }}',
        f'batch_output {{ target_name: "{target}" kind: BATCH_SCATTER_WITH_INPUT_SHAPE '
        f'source_input: "{source}" }}',
        *_SERVING,
        *_warm_up(1, 32, {source: f"data_type: {kind} dims: [ 32, {width} ]"}),
    ]


def _warm_up(size: int, width: int, inputs: dict[str, str]) -> list[str]:
    zeros = (
        f'  inputs {{ key: "{key}" value {{ {layout} zero_data: true }} }}'
        for key, layout in inputs.items()
    )
    return ["", "model_warmup {", f'  name: "{size}x{width}"', f"  batch_size: {size}", *zeros, "}"]
