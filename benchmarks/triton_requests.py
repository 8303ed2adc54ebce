"""What tritonclient's own request building costs the pipeline, beside `triton_channel.py`."""

import time
from concurrent.futures import Future
from contextlib import closing, nullcontext
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from unittest.mock import patch

import tritonclient.grpc as tritonclient
import typer
from tritonclient.utils import np_to_triton_dtype

from benchmarks.speed.texts import write_texts
from orthoner._engines import triton
from orthoner._engines.triton_channel import TritonChannel
from orthoner._messages.documents import Decoder
from orthoner._messages.settings import MessageSettings
from orthoner._model.settings import ModelSettings
from orthoner._pipeline.loading import load_pipeline
from tests.harness.servers import LocalServer

_BATCH = 500


def _through(client):
    """The engine with tritonclient in place of its channel."""

    def request(model, tensors):
        inputs = [
            tritonclient.InferInput(name, array.shape, np_to_triton_dtype(array.dtype))
            for name, array in tensors.items()
        ]
        for each, array in zip(inputs, tensors.values(), strict=True):
            each.set_data_from_numpy(array)
        return *model, inputs

    def send(channel, request):
        (model, version, inputs), answer = request, Future()
        client.async_infer(model, inputs, lambda result, error: answer.set_result(result), version)
        return answer

    return patch.object(triton, "infer_request", request), patch.object(TritonChannel, "send", send)


def main(data: Path, model: str = "multilingual", words: int = 100_000, rounds: int = 60) -> None:
    """DATA is the folder of corpora. Times are this process's CPU, without Triton's."""
    with TemporaryDirectory() as folder, LocalServer("triton", Path(folder)) as server:
        texts = write_texts(data, words, Path(folder))["usual"]
        documents = [Decoder().from_bytes(line, 0) for line in texts.lines()]
        settings = ModelSettings(model=model, triton=server.ready().address)
        with (
            closing(load_pipeline(settings, MessageSettings())) as pipeline,
            tritonclient.InferenceServerClient(settings.triton) as client,
        ):

            def seconds(requests, channel):
                with requests, channel:
                    start = time.process_time()
                    for first in range(0, len(documents), _BATCH):
                        pipeline.process(documents[first : first + _BATCH])
                    return (time.process_time() - start) * 1e6 / texts.total

            # The first round fills the cache of words.
            _, *pairs = [
                (seconds(nullcontext(), nullcontext()), seconds(*_through(client)))
                for _ in range(rounds + 1)
            ]
    ours, theirs = map(median, zip(*pairs, strict=True))
    low, middle, high = quantiles(b / a - 1 for a, b in pairs)
    print(f"CPU seconds for a million words: {ours:.2f} ours, {theirs:.2f} with tritonclient.")
    print(f"It costs {middle:+.1%}. Half of the rounds lie between {low:+.1%} and {high:+.1%}.")


if __name__ == "__main__":
    typer.run(main)
