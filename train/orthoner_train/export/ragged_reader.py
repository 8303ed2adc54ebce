"""What Triton runs: the codes of sentences, end to end, to their emissions. Nothing is padded."""

from typing import Any, Final

from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from orthoner._engines import code_input
from orthoner_train.export.ragged import flatten_weights, packing, places_in_sentences
from orthoner_train.networks.codes.tagger import CodesTagger


class RaggedReader(nn.Module):
    start_column: Final[int] = code_input.START_COLUMN
    zero: Final[int] = code_input.CODE_ZERO
    steps: Final[int] = code_input.CODE_STEPS

    def __init__(self, model: CodesTagger) -> None:
        """`model` has one reader."""
        super().__init__()
        self.layers = nn.ModuleList(map(_both_ways, model.layers))
        [self.head] = model.heads

    def forward(self, codes: Tensor) -> Tensor:
        """From [tokens, code], whose first is a start, to [tokens, tags]."""
        order, sizes = packing(places_in_sentences(codes[:, self.start_column] > 0))
        states = (codes[order][:, : self.start_column].float() - self.zero) / self.steps
        for depth, layer in enumerate(self.layers):
            above = layer(PackedSequence(states, sizes, None, None))[0].data
            states = states + above if depth > 0 else above
        emissions: Tensor = self.head(states)[order.argsort()]
        return emissions


def _both_ways(layer: Any) -> nn.LSTM:
    lstm = nn.LSTM(layer.ahead.input_size, layer.ahead.hidden_size, bidirectional=True)
    back = {f"{name}_reverse": weights for name, weights in layer.back.state_dict().items()}
    lstm.load_state_dict(layer.ahead.state_dict() | back)
    flatten_weights(lstm)
    return lstm
