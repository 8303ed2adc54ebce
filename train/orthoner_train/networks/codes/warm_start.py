"""Going on from finished models, whose run folder may be long gone."""

from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from orthoner._base.errors import SetupError
from orthoner._model.folder import ENCODER_FILE, ModelFolder
from orthoner_train.loop import Loop, Stage
from orthoner_train.networks.codes.encoder import PieceVectors
from orthoner_train.networks.codes.tagger import CodesTagger
from orthoner_train.networks.restoring import network_of, restored, weights_in
from orthoner_train.optimisers import Optimisers
from orthoner_train.recipe import Recipe, StageRecipe, digest

_FITTING = StageRecipe(epochs=12, batch_words=512, learning_rate=0.004)  # A piece is its "word".


def starting_models(recipe: Recipe) -> dict[str, ModelFolder]:
    """By reader. Either every reader has a start, or none."""
    models = {name: ModelFolder.open(r.start) for name, r in recipe.readers.items() if r.start}
    if models and len(models) < len(recipe.readers):
        raise SetupError("Only some readers have a `start`. Give each one, or none.")
    for name, model in models.items():
        reader = recipe.readers[name]
        is_alike = network_of(model.manifest) == (recipe.encoder, replace(reader, start=""))
        if not is_alike or model.manifest.labels != recipe.labels:
            raise SetupError(
                f"{name} cannot start from {reader.start}, whose labels, encoder or sizes differ "
                f"from the recipe's. Copy them from the manifest in {model.path}."
            )
    if len({model.manifest.checksums[ENCODER_FILE] for model in models.values()}) > 1:
        raise SetupError("The readers' starts have different encoders. Name models of one run.")
    return models


def load_starts(model: CodesTagger, starts: dict[str, ModelFolder], run: Path) -> None:
    """Gives `model` the weights of its readers' starts."""
    for head, folder in zip(model.heads, starts.values(), strict=True):
        finished = restored(weights_in(folder))
        assert isinstance(finished, CodesTagger)
        head.load_state_dict(finished.heads[0].state_dict())
        model.layers.load_state_dict(finished.layers.state_dict(), strict=False)
    model.crf.load_state_dict(finished.crf.state_dict())
    model.encoder.load_state_dict(finished.get_submodule("encoder").state_dict(), strict=False)
    assert isinstance(model.encoder.pieces, PieceVectors)
    checkpoint = run / f"pieces-{digest(folder.manifest.checksums)}.pt"
    _split_vectors(
        finished.get_parameter("encoder.pieces.own").detach(), model.encoder.pieces, checkpoint
    )


def _split_vectors(vectors: Tensor, pieces: PieceVectors, checkpoint: Path) -> None:
    """A model stores the sum of a piece's general vector and its own. Training needs the two.

    The own rows are small or zero for most pieces, so a robust fit finds the network again.
    """

    def batches(_: int, chance: np.random.Generator) -> tuple[Tensor, ...]:
        return torch.split(torch.from_numpy(chance.permutation(len(vectors))), _FITTING.batch_words)

    def loss(rows: Tensor, _: StageRecipe) -> Tensor:
        return nn.functional.l1_loss(pieces.general(rows), vectors[rows]) * len(rows)

    network = nn.ModuleList([pieces.inner, pieces.outer])
    loop = Loop(network, Optimisers(network, lambda _: "plain"), loss, seed=0)
    loop.fit(Stage(_FITTING, batches, 0, checkpoint, "Recovering the pieces' network"))
    with torch.no_grad():
        for rows in torch.arange(len(vectors)).split(_FITTING.batch_words):
            pieces.own[rows] = vectors[rows] - pieces.general(rows)
