"""What the TorchScript models share that take sentences end to end, with nothing padded."""

from typing import Final

import torch
from torch import Tensor, nn

from orthoner._base.arrays import Ints
from orthoner._engines import code_input
from orthoner._engines.engine import Codes, Emissions


class RequestBounds(nn.Module):
    """Keeps apart the requests that Triton has merged, whatever their clients sent."""

    start_column: Final[int] = code_input.START_COLUMN

    def __init__(self, reader: nn.Module, width: int) -> None:
        """`reader` takes codes of that width, with a mark where each sentence begins."""
        super().__init__()
        self.reader, self.width = reader, width

    def forward(self, codes: Tensor, counts: Tensor) -> Tensor:
        """`codes` is flat, and `counts` says how many of its numbers each request gave."""
        if bool((counts == 0).any()):
            # Triton stops copying at an empty request, and leaves stale memory for the later ones.
            raise ValueError("A request of this batch has no tokens.")
        codes, sizes = codes.reshape(-1, self.width).clone(), counts.flatten().long() // self.width
        codes[:, self.start_column].index_fill_(0, sizes.cumsum(0) - sizes, 1)
        emissions: Tensor = self.reader(codes)
        return emissions


@torch.inference_mode()
def scripted_emissions(script: nn.Module, codes: Codes, lengths: Ints) -> Emissions:
    """Runs a `RequestBounds` as Triton does, on one request."""
    flat = torch.from_numpy(code_input.with_starts(codes, lengths)).flatten()
    emissions: Emissions = script(flat, torch.tensor([[len(flat)]], dtype=torch.int32)).numpy()
    return emissions


def places_in_sentences(is_start: Tensor) -> Tensor:
    """Each token's place, from 0. The first token is a start."""
    starts = is_start.nonzero()[:, 0]
    return torch.arange(len(is_start), device=is_start.device) - starts[is_start.cumsum(0) - 1]


def packing(places: Tensor) -> tuple[Tensor, Tensor]:
    """The order of the tokens in a PackedSequence, and its batch sizes."""
    owners = (places == 0).cumsum(0) - 1
    ranks = torch.bincount(owners).argsort(descending=True).argsort()
    return (places * len(ranks) + ranks[owners]).argsort(), torch.bincount(places).cpu()


def flatten_weights(lstm: nn.LSTM) -> None:
    """Puts the weights in one buffer, in cuDNN's order, or a GPU would copy them at each call.

    TorchScript cannot call `flatten_parameters`, but saving and loading keep a shared buffer.
    """
    named = sorted(lstm.named_parameters(), key=lambda each: each[0].startswith("bias"))
    parameters = [each for _, each in named]
    nn.utils.vector_to_parameters(nn.utils.parameters_to_vector(parameters), parameters)
