"""A frozen transformer with low-rank adapters (LoRA), and a BiLSTM over its pieces."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from orthoner._base.arrays import Ints
from orthoner._base.errors import SetupError, require_extra
from orthoner._model import folder as layout
from orthoner._model.lexicon import Lexicon
from orthoner._model.pieces import Pieces, pieces_of
from orthoner._model.word_inputs import Arrays
from orthoner_train.data.batches import Batch, on_device
from orthoner_train.data.examples import Example
from orthoner_train.devices import has_bfloat16, mixed_precision
from orthoner_train.networks.crf import array_of
from orthoner_train.networks.tagger import Tagger
from orthoner_train.optimisers import WeightKind
from orthoner_train.recipe import ReaderRecipe, StageRecipe, TransformerRecipe
from orthoner_train.run_folder import Weights

_OUTSIDE_BIAS = 4.0  # Most words are no names. Partial labels are slow to teach that.


class PieceReader(nn.Module):
    """A piece's state to two sets of emissions: for the word that begins it, and for later ones."""

    def __init__(self, width: int, hidden: int, tags: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 2 * hidden)
        self.lstm = nn.LSTM(2 * hidden, hidden, bidirectional=True)
        self.output = nn.Linear(2 * hidden, 2 * tags)
        self.output.bias.data[::tags] = _OUTSIDE_BIAS

    def forward(self, states: Tensor, sizes: list[int], dropout: float) -> Tensor:
        """From windows of those sizes, end to end, to [pieces, 2, tags]."""
        states = self.project(nn.functional.dropout(self.norm(states), dropout))
        windows = nn.utils.rnn.pack_sequence(list(states.split(sizes)), enforce_sorted=False)
        states = states + torch.cat(nn.utils.rnn.unpack_sequence(self.lstm(windows)[0]))
        scores: Tensor = self.output(states).unflatten(1, (2, -1))
        return scores


class TransformerTagger(Tagger):
    """A batch's windows stand end to end in one row, so that no work is spent on padding."""

    pads_batches = False

    def __init__(
        self, labels: Sequence[str], readers: Mapping[str, ReaderRecipe], recipe: TransformerRecipe
    ) -> None:
        no_tables: dict[str, Any] = {}
        super().__init__(labels, readers, Lexicon(no_tables, no_tables.__getitem__, {}, {}, {}))
        tokenizer, self.base = _adapted_base(recipe)
        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.no_truncation()
        self._edges = tokenizer.cls_token_id, tokenizer.sep_token_id
        # RoBERTa counts positions from after its padding id, and BERT from 0.
        self._first_position = getattr(self.base.embeddings, "padding_idx", -1) + 1
        positions = self.base.config.max_position_embeddings - self._first_position
        self._span = min(recipe.window, positions) - len(self._edges)
        [reader] = readers.values()
        self.reader = PieceReader(self.base.config.hidden_size, reader.hidden, len(self.crf.start))

    @classmethod
    def restored(
        cls, weights: Weights, recipe: TransformerRecipe, reader: ReaderRecipe
    ) -> "TransformerTagger":
        model = cls(weights.manifest.labels, {weights.manifest.name: reader}, recipe)
        for file, own in model._trained().items():
            arrays = weights.arrays(file)
            for name, parameter in own.items():
                parameter.data = torch.from_numpy(arrays[name]).float()
        return model

    @property
    def output(self) -> nn.Linear:
        return self.reader.output

    def look_up(self, examples: Sequence[Example]) -> list[Pieces]:
        return [pieces_of(self._tokenizer, example.words) for example in examples]

    def forward(self, batch: Batch, stage: StageRecipe | None = None) -> dict[str, Tensor]:
        windows: list[Ints] = []
        rows, inner = [], []
        for pieces in (batch.pool.inputs[number] for number in batch.members):
            before = sum(map(len, windows))
            parts = np.array_split(pieces.ids, -(-len(pieces.ids) // self._span))
            windows += (np.r_[self._edges[0], part, self._edges[1]] for part in parts)
            part_of_word = np.cumsum([len(e) for e in parts]).searchsorted(pieces.firsts, "right")
            rows.append(on_device(before + pieces.firsts + 2 * part_of_word + 1))
            inner.append(on_device(pieces.is_inner).long())
        sizes = [len(window) for window in windows]
        ids = on_device(np.concatenate(windows))[None]
        positions = np.concatenate([np.arange(size) for size in sizes]) + self._first_position
        with mixed_precision():
            states = self.base(
                input_ids=ids,
                token_type_ids=torch.zeros_like(ids),
                position_ids=on_device(positions)[None],
                window_sizes=sizes,
            ).last_hidden_state[0]
        with torch.autocast(states.device.type, enabled=False):
            scores = self.reader(states.float(), sizes, stage.dropout if stage else 0)
        chosen = tuple(nn.utils.rnn.pad_sequence(each, batch_first=True) for each in (rows, inner))
        return dict.fromkeys(self.readers, scores[chosen])

    def weight_kind(self, name: str) -> WeightKind:
        return "plain" if name.startswith("base.") else "fast"

    def files(self, reader: str) -> dict[str, Arrays]:
        halved: dict[str, Arrays] = {
            file: {name: array_of(each).astype(np.float16) for name, each in own.items()}
            for file, own in self._trained().items()
        }
        return halved | {layout.CRF_FILE: self.crf.arrays()}

    def _trained(self) -> dict[str, dict[str, Tensor]]:
        """Our own weights, by their file and their name in it."""
        base = self.base.named_parameters()
        return {
            layout.ADAPTER_FILE: {n.replace(".default", ""): p for n, p in base if ".lora_" in n},
            layout.READER_FILE: dict(self.reader.named_parameters()),
            layout.CRF_FILE: dict(self.crf.named_parameters()),
        }


def _window_attention(
    _: nn.Module, query: Tensor, key: Tensor, value: Tensor, *mask: object, **given: Any
) -> tuple[Tensor, None]:
    """Within each window of a row, [1, heads, pieces, width]. A block mask would cost far more."""
    parts = (each[0].float().split(given["window_sizes"], 1) for each in (query, key, value))
    with torch.autocast(query.device.type, enabled=False):  # Small products gain nothing by it.
        mixed = [
            (q @ k.mT * given["scaling"]).softmax(2) @ v for q, k, v in zip(*parts, strict=True)
        ]
    return torch.cat(mixed, 1).transpose(0, 1)[None].to(query.dtype), None


def _adapted_base(recipe: TransformerRecipe) -> tuple[Any, Any]:
    """The tokenizer, and the cut and frozen encoder with its new adapters."""
    require_extra("teacher", "transformers")
    require_extra("teacher", "peft")
    import peft
    from transformers import AttentionInterface, AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()  # It would list every layer that is cut off.
    AttentionInterface.register("windows", _window_attention)
    cut: Any = {"num_hidden_layers": recipe.layers} if recipe.layers else {}
    try:
        tokenizer = AutoTokenizer.from_pretrained(recipe.source, revision=recipe.revision)
        base, loading = AutoModel.from_pretrained(
            recipe.source,
            revision=recipe.revision,
            dtype=torch.bfloat16 if has_bfloat16() else torch.float32,
            attn_implementation="windows",
            output_loading_info=True,
            add_pooling_layer=False,
            attention_probs_dropout_prob=0.0,
            hidden_dropout_prob=0.0,
            **cut,
        )
    except (OSError, ValueError) as error:
        raise SetupError(
            f"Cannot load {recipe.source}: {error} Check the encoder's `source`."
        ) from error
    if loading["missing_keys"]:
        raise SetupError(f"{recipe.source} lacks weights for some layers. Give fewer `layers`.")
    base.requires_grad_(False)
    if adapted := list(range(base.config.num_hidden_layers))[::-1][: recipe.adapted_layers]:
        config = peft.LoraConfig(
            r=recipe.rank,
            lora_alpha=recipe.rank,
            target_modules=["query", "key", "value", "dense"],
            layers_to_transform=adapted,
        )
        peft.inject_adapter_in_model(config, base)
    for module in base.modules():
        if isinstance(module, peft.tuners.lora.LoraLayer):
            # Small updates would be lost in bfloat16. Autocast rounds the adapter for each use.
            module.lora_A.float(), module.lora_B.float()
            module.cast_input_dtype_enabled = False
    return tokenizer, base
