"""The training loop: conditional likelihood, early stopping, and a checkpoint for each epoch."""

import copy
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from orthoner._text.features import LANGUAGE_COLUMN
from orthoner_train.checkpoints import load_state, save_state
from orthoner_train.dataset import Dataset
from orthoner_train.devices import best_device, mixed_precision
from orthoner_train.network.tagger import CrfTagger
from orthoner_train.recipe import TrainingRecipe

log = logging.getLogger(__name__)

_WARM_UP_SHARE = 0.02
# Sentences shown as in an untrained language, so that the network also learns what that means.
_ANONYMOUS_SHARE = 0.25


@dataclass(frozen=True)
class Trainer:
    training: TrainingRecipe
    seed: int

    def fit(
        self,
        model: CrfTagger,
        data_for: Callable[[int], Dataset],
        dev: Sequence[Dataset],
        checkpoint: Path,
    ) -> None:
        """Leaves `model` as it was after the epoch with the best mean F1 over the dev sets.

        `data_for` takes the epoch. Resumes from `checkpoint`, to the same result as a run that was
        never interrupted.
        """
        model.to(best_device())
        optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.99), fused=True)
        history: list[float] = []
        best = model.state_dict()
        if checkpoint.exists():
            state = load_state(checkpoint)
            model.load_state_dict(state["model"])
            optimizer.load_state_dict(state["optimizer"])
            history, best = state["history"], state["best"]
            log.info("Resuming after epoch %d.", len(history))
        while not self._is_finished(history):
            loss = self._run_epoch(model, optimizer, data_for(len(history)), len(history))
            score = fmean(map(model.f1, dev))
            if score > max(history, default=-1.0):
                best = copy.deepcopy(model.state_dict())
            history.append(score)
            log.info("Epoch %d: loss %.4f a word, dev F1 %.4f", len(history), loss, score)
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            save_state(state | {"history": history, "best": best}, checkpoint)
        model.load_state_dict(best)

    def _is_finished(self, history: list[float]) -> bool:
        # A network first learns to say O everywhere, which is no plateau to stop on.
        stale = len(history) - 1 - history.index(max(history)) if any(history) else 0
        return len(history) >= self.training.epochs or stale >= self.training.patience

    def _run_epoch(
        self, model: CrfTagger, optimizer: torch.optim.Optimizer, train: Dataset, epoch: int
    ) -> float:
        chance = np.random.default_rng([self.seed, epoch])
        torch.manual_seed(int(chance.integers(2**32)))
        plan = train.plan(self.training.batch_words, chance)
        model.train()
        total = 0.0
        for step, members in enumerate(tqdm(plan, f"epoch {epoch + 1}", leave=False)):
            progress = (epoch + (step + 0.5) / len(plan)) / self.training.epochs
            pace = min(progress / _WARM_UP_SHARE, 1 - progress)
            optimizer.param_groups[0]["lr"] = self.training.learning_rate * pace
            batch = train.batch(members, model.crf.start.device)
            batch.features[torch.rand(len(members)) < _ANONYMOUS_SHARE, :, LANGUAGE_COLUMN] = 0
            with mixed_precision():
                emissions = model.network(*batch[:3])
            loss = model.crf(emissions.float(), batch.evidence, batch.lengths[:, 0]).sum()
            optimizer.zero_grad()
            (loss / self.training.batch_words).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            total += loss.item()
        return total / int(train.lengths.sum())
