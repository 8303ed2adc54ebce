"""The trainable side of the CRF in `orthoner._model.crf`."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from orthoner._model.crf import Crf, legal_moves

# Stands in for -inf, whose gradients are NaN.
_IMPOSSIBLE = -1e4
_TINY = 1e-30


class CrfLoss(nn.Module):
    illegal_start: Tensor
    illegal_move: Tensor

    def __init__(self, tags: int) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.zeros(tags))
        self.end = nn.Parameter(torch.zeros(tags))
        self.transitions = nn.Parameter(torch.zeros(tags, tags))
        may_start, may_follow = legal_moves(tags)
        self.register_buffer("illegal_start", torch.from_numpy(~may_start), persistent=False)
        self.register_buffer("illegal_move", torch.from_numpy(~may_follow), persistent=False)

    def forward(self, emissions: Tensor, evidence: Tensor, lengths: Tensor) -> Tensor:
        """[batch]: minus the log probability of the paths that `evidence` allows.

        `emissions` and `evidence` are [batch, time, tags]. With one allowed tag for each word,
        this is the usual conditional likelihood.
        """
        both = torch.cat([emissions, emissions + evidence.clamp(min=_IMPOSSIBLE)])
        free, constrained = self.log_partition(both, lengths.repeat(2)).chunk(2)
        return free - constrained

    def log_partition(self, emissions: Tensor, lengths: Tensor) -> Tensor:
        weights = self.transitions.exp().masked_fill(self.illegal_move, 0)
        first, *rest = emissions.unbind(1)
        alphas = [first + self.start.masked_fill(self.illegal_start, _IMPOSSIBLE)]
        for step in rest:
            # A product of matrices, as logsumexp over all pairs of tags would outweigh the network.
            top = alphas[-1].detach().amax(1, keepdim=True)
            alphas.append(((alphas[-1] - top).exp() @ weights + _TINY).log() + (top + step))
        last = torch.stack(alphas)[lengths - 1, torch.arange(len(lengths), device=lengths.device)]
        return (last + self.end).logsumexp(1)

    @torch.enable_grad()
    def marginals(self, emissions: Tensor, lengths: Tensor) -> Tensor:
        """[batch, time, tags]: each tag's probability, which is the partition's gradient."""
        emissions = emissions.detach().requires_grad_()
        return torch.autograd.grad(self.log_partition(emissions, lengths).sum(), emissions)[0]

    def decoder(self) -> Crf:
        return Crf(**self.arrays())

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: array_of(scores) for name, scores in self.state_dict().items()}


def array_of(tensor: Tensor) -> NDArray[Any]:
    """A copy in float32."""
    return np.array(tensor.detach().cpu().numpy(), np.float32)
