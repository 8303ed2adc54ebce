"""Which of Triton's refusals are outages, to be waited out, and which are the set-up's fault."""

import re

import grpc

from orthoner._base.errors import OrthonerError, SetupError, UnavailableError
from orthoner._engines.triton_channel import ServedModel, TritonChannel

_TLS_FAULT = re.compile("CERTIFICATE|WRONG_VERSION|verification|peer name", re.IGNORECASE)


def is_absent(error: grpc.RpcError, channel: TritonChannel, model: ServedModel) -> bool:
    """A model that is still loading is refused in the same words as one that failed to."""
    message = str(error.details())
    if error.code().name != "NOT_FOUND" and "unknown model" not in message:
        return False
    state = channel.state_of(model)
    return (
        "not at ready state" not in message if state is None else state not in ("LOADING", "READY")
    )


def explained(
    error: grpc.RpcError, channel: TritonChannel, model: ServedModel, has_answered: bool
) -> OrthonerError:
    status, message = error.code().name, str(error.details())
    cause = f"Triton at {channel.address}: {status}, {message[:300]}."
    if status in ("UNAUTHENTICATED", "PERMISSION_DENIED") or "is restricted" in message:
        return SetupError(f"{cause} Check --triton-headers-file or ORTHONER_TRITON_HEADERS.")
    if has_answered:
        return UnavailableError(cause)
    if _TLS_FAULT.search(message):
        return SetupError(f"{cause} Check --triton-tls and the certificate files.")
    if status in ("INVALID_ARGUMENT", "UNIMPLEMENTED") or is_absent(error, channel, model):
        return SetupError(
            f"{cause} It must serve {model.name} version {model.version}: "
            f"add that folder to its model repository, as `orthoner export {model.name}` does "
            "for a transformer, or choose another --model."
        )
    if "unknown model" in message:
        return UnavailableError(f"{cause} It is still loading that model: wait, or see its log.")
    return UnavailableError(f"{cause} Check that this is its gRPC port, and --triton-tls.")
