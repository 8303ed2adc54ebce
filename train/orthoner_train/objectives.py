"""The losses. Each gives a batch's sum over its words."""

from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from orthoner_train.data.batches import Batch, on_device
from orthoner_train.devices import mixed_precision
from orthoner_train.networks.tagger import Tagger
from orthoner_train.recipe import StageRecipe

_IMPOSSIBLE = -1e3
_TEMPERATURE = 3.0
_SOFT_WEIGHT = 5.0  # Much more, and a new label is learned badly.


def label_loss(model: Tagger, batch: Batch, stage: StageRecipe) -> Tensor:
    """The partial-label CRF loss of each reader. Shallower ones also imitate the deepest."""
    with mixed_precision():
        emissions = list(model(batch, stage).values())
    count, (*shallower, deepest) = len(emissions), emissions
    evidence, lengths = batch.evidence().repeat(count, 1, 1), batch.lengths().repeat(count)
    loss: Tensor = model.crf(torch.cat(emissions), evidence, lengths).sum()
    for each in shallower:
        cross_entropy = -(deepest.detach().softmax(2) * each.log_softmax(2)).sum(2)
        loss = loss + stage.imitation * cross_entropy[on_device(batch.is_word())].sum()
    return loss


class Anchor:
    """The emissions of the model that tuning starts from."""

    def __init__(self, start: Tagger) -> None:
        self._start = start
        self._known: dict[tuple[str, ...], Tensor] = {}  # by language and words

    @torch.no_grad()
    def __call__(self, batch: Batch, stage: StageRecipe) -> Tensor:
        """A transformer without dropout reads a sentence that comes again only once."""
        if stage.dropout or self._start.pads_batches:
            # Both get the same dropout, or its effect would look like a difference to unlearn.
            with torch.random.fork_rng():
                return self._read(batch, stage)
        examples = batch.pool.examples
        keys = {n: (examples[n].lang, *examples[n].words) for n in batch.members.tolist()}
        if new := [number for number, key in keys.items() if key not in self._known]:
            rows = zip(new, self._read(Batch(batch.pool, np.array(new)), stage), strict=True)
            self._known |= {keys[n]: row[: batch.pool.lengths[n]].clone() for n, row in rows}
        return pad_sequence([self._known[key] for key in keys.values()], batch_first=True)

    def _read(self, batch: Batch, stage: StageRecipe) -> Tensor:
        [emissions] = self._start(batch, stage).values()
        return cast(Tensor, emissions)


def anchored_loss(start: Anchor, model: Tagger, batch: Batch, stage: StageRecipe) -> Tensor:
    """The divergence from the belief of `start`, given what the sentences mark.

    Where a sentence marks every label, that belief is the gold path. Where it marks none, it is
    the whole distribution over paths, so the loss begins with no gradient and only pulls back.
    `start` has the first of the model's labels, and the same CRF for them, which is not tuned.
    """
    old = start(batch, stage)
    [new] = model(batch, stage).values()
    evidence = batch.evidence()
    belief = _with_new_tags(old, new.detach()) + evidence.clamp(min=_IMPOSSIBLE)
    both = torch.cat([new.detach(), belief])
    found, wanted = model.crf.marginals(both, batch.lengths().repeat(2)).chunk(2)
    gradient = found - wanted  # of the divergence between the two distributions over paths
    differing_words = gradient.abs().sum() / 2

    # Where a word may have any old tag, the runners-up are held too: they show drift sooner.
    tags = old.size(2)
    is_free = (evidence[..., :tags] == 0).all(2) & on_device(batch.is_word())
    now, before = ((each[..., :tags] / _TEMPERATURE).softmax(2) for each in (new.detach(), old))
    gradient[..., :tags] += _SOFT_WEIGHT * (now - before) * is_free[..., None]
    # This has that gradient, and as its value the expected number of words that differ.
    loss: Tensor = ((new - new.detach()) * gradient).sum() + differing_words
    return loss


def _with_new_tags(old: Tensor, new: Tensor) -> Tensor:
    """The start has no view of a new label, so that keeps the odds which it has now."""
    known, added = new.split([old.size(2), new.size(2) - old.size(2)], 2)
    shift = old.logsumexp(2, keepdim=True) - known.logsumexp(2, keepdim=True)
    return torch.cat([old, added + shift], 2)
