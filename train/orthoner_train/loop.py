"""The one training loop: stages, the learning rate's schedule, checkpoints and early stopping.

It knows no network and no loss. A stage goes in rounds, each an epoch or some hundred batches
with a seed of its own, so a resumed run ends as one that was never interrupted.
"""

import copy
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from orthoner_train.checkpoints import load_state, save_state
from orthoner_train.optimisers import Optimisers
from orthoner_train.recipe import StageRecipe

log = logging.getLogger(__name__)

_ROUND_BATCHES = 100
_WARM_UP_BATCHES = 30
_CHECKPOINT_SECONDS = 120

BatchT = TypeVar("BatchT")


class Stage(NamedTuple, Generic[BatchT]):
    """`draw` gives a round's batches: about so many words, or for 0 an epoch."""

    recipe: StageRecipe
    draw: Callable[[int, np.random.Generator], Sequence[BatchT]]
    number: int
    checkpoint: Path
    title: str = ""  # for the log, in place of its number


@dataclass
class _Progress:
    rounds: int = 0
    seconds: float = 0.0
    history: list[float] = field(default_factory=list)  # a score for each round
    best: dict[str, Tensor] = field(default_factory=dict)  # the weights of the best of them

    def is_stale(self, patience: int) -> bool:
        # A network first learns to say O everywhere, which is no plateau to stop on.
        if not any(self.history):
            return False
        return len(self.history) - 1 - self.history.index(max(self.history)) >= patience


@dataclass(frozen=True)
class Loop(Generic[BatchT]):
    """Trains those weights of `model` that need a gradient.

    `loss` gives a batch's sum over its words. `score` is for stages with a `patience`.
    """

    model: nn.Module
    optimisers: Optimisers
    loss: Callable[[BatchT, StageRecipe], Tensor]
    seed: int
    score: Callable[[], float] = float

    def fit(self, stage: Stage[BatchT]) -> None:
        """Goes on from the stage's checkpoint. With a `patience`, ends with the best weights."""
        torch.set_flush_denormal(True)  # Saturated gates would slow a CPU many times over.
        recipe, progress = stage.recipe, self._resumed(stage.checkpoint)
        rounds, saved_at = _rounds_of(recipe), time.monotonic()

        def is_over() -> bool:
            is_late = _time_used(recipe, progress) >= 1
            return progress.rounds >= rounds or is_late or progress.is_stale(recipe.patience)

        if progress.rounds and not is_over():
            log.info(
                "Resuming after %s %d.", "epoch" if recipe.epochs else "round", progress.rounds
            )
        while not is_over():
            loss = self._run_round(stage, progress)
            progress.rounds += 1
            scored = f", dev F1 {self._scored(progress):.4f}" if recipe.patience else ""
            title = stage.title or f"Stage {stage.number + 1}"
            log.info("%s, %d of %d: loss %.4f%s", title, progress.rounds, rounds, loss, scored)
            if is_over() or time.monotonic() > saved_at + _CHECKPOINT_SECONDS:
                state = {"model": self._weights(), "optimisers": self.optimisers.state()}
                save_state(state | vars(progress), stage.checkpoint)
                saved_at = time.monotonic()
        self.model.load_state_dict(progress.best, strict=False)
        self.model.eval()

    def _run_round(self, stage: Stage[BatchT], progress: _Progress) -> float:
        """Gives the mean loss of a word."""
        recipe, rounds = stage.recipe, _rounds_of(stage.recipe)
        began = time.monotonic() - progress.seconds
        chance = np.random.default_rng([self.seed, stage.number, progress.rounds])
        torch.manual_seed(int(chance.integers(2**32)))
        batches, losses = stage.draw(recipe.words // rounds, chance), []
        self.model.train()
        for step, batch in enumerate(tqdm(batches, "training", leave=False, disable=None)):
            loss = self.loss(batch, recipe) / recipe.batch_words
            loss.backward()
            done = (progress.rounds + step / len(batches)) / rounds
            factor = np.interp(max(done, _time_used(recipe, progress)), (0, 1), recipe.schedule)
            steps = progress.rounds * len(batches) + step + 1
            warmth = min(1, steps / min(_WARM_UP_BATCHES, rounds * len(batches) / 3))
            self.optimisers.step(float(recipe.learning_rate * factor * warmth))
            losses.append(loss.item())
            progress.seconds = time.monotonic() - began
            if _time_used(recipe, progress) >= 1:
                break
        return sum(losses) / max(1, len(losses))

    def _scored(self, progress: _Progress) -> float:
        self.model.eval()
        if (score := self.score()) > max(progress.history, default=-1):
            progress.best = copy.deepcopy(self._weights())
        progress.history.append(score)
        return score

    def _weights(self) -> dict[str, Tensor]:
        return {name: p.detach() for name, p in self.model.named_parameters() if p.requires_grad}

    def _resumed(self, path: Path) -> _Progress:
        if not path.exists():
            return _Progress()
        state: dict[str, Any] = load_state(path)
        self.model.load_state_dict(state.pop("model"), strict=False)
        self.optimisers.restore(state.pop("optimisers"))
        return _Progress(**state)


def _rounds_of(stage: StageRecipe) -> int:
    return stage.epochs or max(1, round(stage.words / (_ROUND_BATCHES * stage.batch_words)))


def _time_used(stage: StageRecipe, progress: _Progress) -> float:
    """The share of its `minutes`. The schedule follows this when the words would take longer."""
    return progress.seconds / (60 * stage.minutes) if stage.minutes else 0
