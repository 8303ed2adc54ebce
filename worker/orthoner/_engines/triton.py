"""The remote engine: NVIDIA Triton over gRPC, pinned to one model version."""

import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import closing, suppress
from itertools import islice

import numpy as np

from orthoner._base.arrays import Ints
from orthoner._base.background import Background
from orthoner._base.errors import OrthonerError, UnavailableError
from orthoner._base.server_waits import waiting_for_server
from orthoner._engines.engine import Codes, Emissions, Requests
from orthoner._engines.probe import ProbeCheck
from orthoner._engines.triton_channel import ServedModel, TritonChannel, infer_request
from orthoner._engines.triton_faults import explained, is_absent
from orthoner._model.manifest import Manifest
from orthoner._model.settings import ModelSettings

# After this long without an answer the server may be another one, so it is probed again.
_TRUST_SECONDS = 2.0


class TritonEngine:
    """Any failure that is not the set-up's is an outage: no text can make a bad tensor."""

    def __init__(
        self,
        settings: ModelSettings,
        manifest: Manifest,
        probe: ProbeCheck,
        requests_of: Callable[[Codes, Ints], Requests],
    ) -> None:
        self._model = ServedModel(manifest.name, str(manifest.version))
        self._probe = probe
        self._requests_of = requests_of
        self._channel = TritonChannel(settings)
        self._background = Background()
        self._has_answered = self._has_timed_out = False
        self._trusted_until = -math.inf

    def check(self) -> None:
        if time.monotonic() < self._trusted_until:
            return
        self._channel.read_headers()
        if self._has_timed_out:
            self._has_timed_out = False
            self._channel.renew()
        self._probe.judge(
            self._send(*self._probe.batch)(),
            f"Triton at {self._channel.address}",
            "It holds another model under that name: give both the same model folder.",
        )
        self._has_answered = True
        self._trusted_until = time.monotonic() + _TRUST_SECONDS

    def submit(self, codes: Codes, lengths: Ints) -> Future[Emissions]:
        try:
            self.check()
        except OrthonerError as error:
            refused: Future[Emissions] = Future()
            refused.set_exception(error)
            return refused
        receive = self._send(codes, lengths)

        def trusting() -> Emissions:
            emissions = receive()
            self._trusted_until = time.monotonic() + _TRUST_SECONDS
            return emissions

        return self._background.start(trusting)

    def close(self) -> None:
        self._channel.close()
        self._background.close()

    def _send(self, codes: Codes, lengths: Ints) -> Callable[[], Emissions]:
        """Sends the first requests. The returned call sends one more for each answer, and waits."""
        inputs, output_name, join, at_once = self._requests_of(codes, lengths)
        sent = (self._channel.send(infer_request(self._model, tensors)) for tensors in inputs)
        calls = list(islice(sent, at_once))

        @waiting_for_server()
        def receive() -> Emissions:
            for call in calls:
                if error := call.exception():
                    break
                calls.extend(islice(sent, 1))
            if error is None:
                with suppress(ValueError, AttributeError):  # a tensor that is cut short, or absent
                    emissions = join([call.result().as_numpy(output_name) for call in calls])
                    if len(emissions) == lengths.sum() and np.isfinite(emissions).all():
                        return emissions
            self._trusted_until = -math.inf
            if error is None:
                raise UnavailableError(
                    f"Triton at {self._channel.address} sent a broken tensor. See its log."
                )
            self._has_timed_out |= error.code().name == "DEADLINE_EXCEEDED"
            raise explained(error, self._channel, self._model, self._has_answered)

        return receive


def first_held(settings: ModelSettings, versions: Mapping[str, str]) -> str | None:
    """Asks with an empty request, which needs no rights beyond those that a worker has."""
    with closing(TritonChannel(settings)) as channel:
        for model in map(ServedModel, versions, versions.values()):
            error = channel.send(infer_request(model, {})).exception()
            if error is not None and is_absent(error, channel, model):
                continue
            if error is None or error.code().name == "INVALID_ARGUMENT":
                return model.name
            raise explained(error, channel, model, has_answered=False)
    return None
