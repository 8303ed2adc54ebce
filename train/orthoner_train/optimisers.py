"""Updates each kind of weight by the method that teaches it most in few steps."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, Literal

import torch
from torch import Tensor, nn

from orthoner_train.devices import mixed_precision

WeightKind = Literal["fast", "plain", "matrix", "sparse"]

_RATES: dict[WeightKind, int] = {"fast": 3, "plain": 1, "matrix": 1, "sparse": 12}  # times the rate
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Orthogonal(torch.optim.Optimizer):
    """Muon (Jordan et al. 2024). torch's own always takes bfloat16, which most CPUs emulate."""

    def __init__(self, matrices: Iterable[Tensor]) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": 0.1})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for matrix in (each for each in group["params"] if each.grad is not None):
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 0.1)
            with mixed_precision():
                update = _orthogonalised(matrix.grad.lerp(momentum, 0.9))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.add_(update, alpha=-0.2 * max(matrix.shape) ** 0.5 * group["lr"])


def _orthogonalised(update: Tensor) -> Tensor:
    if update.size(0) > update.size(1):
        return _orthogonalised(update.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    update = update / (update.norm() + 1e-12)
    for _ in range(4):
        gram = update @ update.T
        factor = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        update = torch.addmm(update, factor, update, beta=linear)
    return update


class RowAdagrad(torch.optim.Optimizer):
    """For tables with sparse gradients: a step costs only the rows that the batch used."""

    def __init__(self, tables: Iterable[Tensor]) -> None:
        super().__init__(tables, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for table in (each for each in group["params"] if each.grad is not None):
            if "sums" not in self.state[table]:
                self.state[table]["sums"] = table.new_full([len(table)], 1e-9)
            gradient, sums = table.grad.coalesce(), self.state[table]["sums"]
            rows, values = gradient.indices()[0], gradient.values()
            sums[rows] += values.square().mean(1)
            table.index_add_(0, rows, values * sums[rows, None].rsqrt(), alpha=-group["lr"])


class Optimisers:
    """`kind_of` takes a weight's name. Matrices are plain weights unless `is_orthogonal`."""

    def __init__(
        self, model: nn.Module, kind_of: Callable[[str], WeightKind], is_orthogonal: bool = False
    ) -> None:
        kinds: dict[WeightKind, list[Tensor]] = defaultdict(list)
        for name, weights in model.named_parameters():
            if weights.requires_grad:
                kind = kind_of(name)
                kinds["plain" if kind == "matrix" and not is_orthogonal else kind].append(weights)
        self._dense = kinds["fast"] + kinds["matrix"] + kinds["plain"]
        self._rated = [(_optimiser(k, kinds[k]), rate) for k, rate in _RATES.items() if kinds[k]]

    def step(self, learning_rate: float) -> None:
        nn.utils.clip_grad_norm_(self._dense, 1.0)
        for optimiser, rate in self._rated:
            optimiser.param_groups[0]["lr"] = rate * learning_rate
            optimiser.step()
            optimiser.zero_grad()

    def state(self) -> list[dict[str, Any]]:
        return [optimiser.state_dict() for optimiser, _ in self._rated]

    def restore(self, states: list[dict[str, Any]]) -> None:
        for (optimiser, _), state in zip(self._rated, states, strict=True):
            optimiser.load_state_dict(state)


def _optimiser(kind: WeightKind, weights: list[Tensor]) -> torch.optim.Optimizer:
    if kind == "sparse":
        return RowAdagrad(weights)
    if kind == "matrix":
        return Orthogonal(weights)
    return torch.optim.Adam(weights, betas=(0.9, 0.99), fused=True)
