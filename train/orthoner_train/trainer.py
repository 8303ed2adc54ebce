"""The training loop: conditional likelihood, early stopping, and a checkpoint for each epoch."""

import copy
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from orthoner._corpora.sentence import Span
from orthoner._scoring import EntityCounts
from orthoner_train.checkpoints import best_device, load_state, save_state
from orthoner_train.crf_loss import CrfLoss
from orthoner_train.dataset import Dataset
from orthoner_train.network import BiLstm
from orthoner_train.recipe import NetworkRecipe, TrainingRecipe

log = logging.getLogger(__name__)

_WARM_UP_SHARE = 0.02
_SCORING_BATCH_WORDS = 4000


class BiLstmCrf(nn.Module):
    def __init__(self, recipe: NetworkRecipe, dimension: int, labels: list[str]) -> None:
        super().__init__()
        self.labels = labels
        self.network = BiLstm(recipe, dimension, 2 * len(labels) + 1)
        self.crf = CrfLoss(2 * len(labels) + 1)

    @torch.inference_mode()
    def f1(self, data: Dataset) -> float:
        """Entity F1, over the labels that the data marks."""
        self.eval()
        decoder, counts = self.crf.decoder(), EntityCounts()
        for members in data.plan(_SCORING_BATCH_WORDS, np.random.default_rng(0)):
            batch = data.batch(members, self.crf.start.device)
            emissions = self.network(*batch[:3]).cpu().numpy()
            lengths = data.lengths[members]
            spans = decoder.spans(emissions[np.arange(lengths.max()) < lengths[:, None]], lengths)
            gold = [
                Span(first + span.start, first + span.end, span.label)
                for first, member in zip(lengths.cumsum() - lengths, members, strict=True)
                for span in data.examples[member].spans
            ]
            found = zip(spans.starts, spans.ends, spans.labels, strict=True)
            counts.add(gold, [Span(start, end, self.labels[label]) for start, end, label in found])
        return counts.figures(set(self.labels) - data.examples[0].unmarked)["f1"]


@dataclass(frozen=True)
class Trainer:
    network: NetworkRecipe
    training: TrainingRecipe
    labels: list[str]
    seed: int

    def fit(self, train: Dataset, dev: Mapping[str, Dataset], checkpoint: Path) -> BiLstmCrf:
        """The model of the epoch with the best mean F1 over the dev sets.

        Resumes from `checkpoint`, to the same result as a run that was never interrupted.
        """
        torch.manual_seed(self.seed)
        model = BiLstmCrf(self.network, train.dimension, self.labels).to(best_device())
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
            loss = self._run_epoch(model, optimizer, train, len(history))
            score = fmean(model.f1(data) for data in dev.values())
            if score > max(history, default=-1.0):
                best = copy.deepcopy(model.state_dict())
            history.append(score)
            log.info("Epoch %d: loss %.4f a word, dev F1 %.4f", len(history), loss, score)
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            save_state(state | {"history": history, "best": best}, checkpoint)
        model.load_state_dict(best)
        return model

    def _is_finished(self, history: list[float]) -> bool:
        # A network first learns to say O everywhere, which is no plateau to stop on.
        stale = len(history) - 1 - history.index(max(history)) if any(history) else 0
        return len(history) >= self.training.epochs or stale >= self.training.patience

    def _run_epoch(
        self, model: BiLstmCrf, optimizer: torch.optim.Optimizer, train: Dataset, epoch: int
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
            loss = model.crf(model.network(*batch[:3]), batch.evidence, batch.lengths[:, 0]).sum()
            optimizer.zero_grad()
            (loss / self.training.batch_words).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            total += loss.item()
        return total / int(train.lengths.sum())
