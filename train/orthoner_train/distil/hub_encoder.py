"""A hub encoder on words. It reads whole text, so a piece may span several Han characters."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from orthoner._base.arrays import Ints, ranges, starts_of
from orthoner._base.errors import SetupError, require_extra
from orthoner._data.corpora.labelled import Sentence
from orthoner_train.distil.batches import by_length
from orthoner_train.distil.eight_bits import quantise
from orthoner_train.distil.recipe import TransformerRecipe
from orthoner_train.examples import Example

_SAMPLE_SENTENCES = 40
_BATCH_PIECES = {"cpu": 800, "cuda": 30_000}

WordStates = NDArray[np.float16]  # [words, width + 1]


class Reading(NamedTuple):
    """A word is at the piece of its first character, which it may not begin."""

    states: Tensor  # [windows, pieces, width]
    rows: Ints
    columns: Ints
    is_inner: Ints


class HubEncoder(nn.Module):
    """Frozen, but for the recipe's `tuned_layers`."""

    def __init__(self, source: str, recipe: TransformerRecipe) -> None:
        super().__init__()
        require_extra("teacher", "transformers")
        from transformers import AutoModel, AutoTokenizer

        cut: Any = {"num_hidden_layers": recipe.layers} if recipe.layers else {}
        try:
            self.tokenizer: Any = AutoTokenizer.from_pretrained(source)
            self.model: Any = AutoModel.from_pretrained(source, dtype=torch.float32, **cut)
        except (OSError, ValueError) as error:
            raise SetupError(
                f"Cannot load {source}: {error} Check the teacher's `model`."
            ) from error
        config = self.model.config
        self.layers = next(
            each
            for each in self.model.modules()
            if isinstance(each, nn.ModuleList) and len(each) == config.num_hidden_layers
        )
        self.model.requires_grad_(False)
        self.layers[::-1][: recipe.tuned_layers].requires_grad_(True)
        self.width: int = config.hidden_size
        self._window = min(recipe.window, config.max_position_embeddings - 2)

    def forward(self, examples: Sequence[Example]) -> Reading:
        """Long ones are read in windows."""
        texts = [Sentence(each.words, []).joined(each.lang) for each in examples]
        windows = self.tokenizer(
            [each.text for each in texts],
            truncation=True,
            max_length=self._window,
            stride=self._window // 4,
            padding=True,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            return_tensors="np",
        )
        ids, mask = (
            torch.from_numpy(windows[name]).to(self.model.device)
            for name in ("input_ids", "attention_mask")
        )
        states = self.model(input_ids=ids, attention_mask=mask).last_hidden_state
        return Reading(states, *_places([np.array(e.starts) for e in texts], windows))

    def for_reading(self, sample: Sequence[Example]) -> None:
        """No more tuning: on a CPU it turns to int8, fitted to that typical text."""
        self.eval()
        if self.model.device.type == "cpu":
            quantise(self.layers, lambda: self(sample[:: 1 + len(sample) // _SAMPLE_SENTENCES]))

    @torch.no_grad()
    def words(self, examples: Sequence[Example]) -> WordStates:
        """For each word the mean of its pieces' states, and then whether it is inside a piece."""
        texts = [Sentence(each.words, []).joined(each.lang).text for each in examples]
        sizes = np.array(self.tokenizer(texts, return_length=True, verbose=False)["length"])
        lengths = np.array([len(each.words) for each in examples])
        found, firsts = np.empty((lengths.sum(), self.width + 1), np.float16), starts_of(lengths)
        batch_pieces = _BATCH_PIECES[self.model.device.type]
        for members in by_length(sizes, batch_pieces, np.random.default_rng(0)):
            states, rows, columns, is_inner = self([examples[number] for number in members])
            has_next = np.append(rows[1:] == rows[:-1], False)
            ends = np.maximum(np.roll(columns, -1) * has_next, columns + 1)
            sums = nn.functional.pad(states.cumsum(1), (0, 0, 1, 0))
            totals = (sums[rows, ends] - sums[rows, columns]).cpu().numpy()
            means = totals / (ends - columns)[:, None]
            found[ranges(firsts[members], lengths[members])] = np.column_stack([means, is_inner])
        return found


def _places(word_starts: Sequence[np.ndarray], windows: Any) -> np.ndarray:
    """[3, words]: the window in which a word is most central, its piece, and if it is within it."""
    sizes = np.array([len(each) for each in word_starts])
    firsts, owners = starts_of(sizes), windows["overflow_to_sample_mapping"]
    places, margins = np.zeros((3, sizes.sum()), np.int64), np.full(sizes.sum(), -1)
    places[0] = np.repeat(np.searchsorted(owners, np.arange(len(sizes))), sizes)
    for row, (owner, offsets) in enumerate(zip(owners, windows["offset_mapping"], strict=True)):
        real, starts = np.flatnonzero(offsets[:, 1] > offsets[:, 0]), word_starts[owner]
        place = np.searchsorted(offsets[real, 1], starts, side="right")
        margin = np.minimum(place, len(real) - 1 - place)
        better = np.flatnonzero(margin > margins[firsts[owner] :][: len(starts)])
        columns, own = real[place[better]], firsts[owner] + better
        is_inner = (better > 0) & (offsets[columns, 0] <= starts[better - 1])
        places[:, own] = np.full(len(own), row), columns, is_inner
        margins[own] = margin[better]
    return places
