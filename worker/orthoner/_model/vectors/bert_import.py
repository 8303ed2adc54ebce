"""Word pieces: the input embedding table of a BERT model, projected to fewer dimensions."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open

from orthoner._base.errors import SetupError, require_extra
from orthoner._model.vectors.piece_table import PieceTable
from orthoner._model.vectors.stored import MATRIX_FILE, TableHeader, open_matrix, write_header
from orthoner._model.vectors.table import Vectors

_VOCABULARY_FILE = "vocab.txt"


@dataclass(frozen=True)
class Projection:
    """`(embeddings - mean) @ axes`. Stored with a model, as PCA's signs differ between machines."""

    mean: Vectors
    axes: Vectors


@dataclass(frozen=True)
class Embeddings:
    """A BERT model's vocabulary file and its input embeddings, [pieces, width]."""

    vocabulary: bytes
    weights: Vectors

    def fingerprint(self, projection: Projection) -> str:
        """Of the inputs, because the product's last bits depend on the processor."""
        digest = hashlib.sha256(self.vocabulary)
        for array in (self.weights, projection.mean, projection.axes):
            digest.update(np.ascontiguousarray(array, "<f4").data)
        return digest.hexdigest()


def fetch_embeddings(source: str) -> Embeddings:
    """From a folder, or from the Hugging Face hub by name, with a progress bar."""
    vocabulary, weights = (fetch(source, name) for name in (_VOCABULARY_FILE, "model.safetensors"))
    with safe_open(weights, "numpy") as tensors:
        names = [name for name in list(tensors.keys()) if name.endswith("word_embeddings.weight")]
        if len(names) != 1:
            raise SetupError(f"{source} has no BERT embedding table. Name a WordPiece model.")
        return Embeddings(vocabulary.read_bytes(), tensors.get_tensor(names[0]).astype(np.float32))


def fetch(source: str, name: str) -> Path:
    if (local := Path(source) / name).is_file():
        return local
    require_extra("xl", "huggingface_hub")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, name))
    except Exception as error:  # The hub's client raises many unrelated types.
        raise SetupError(
            f"Cannot fetch {name} of {source} from the model hub ({type(error).__name__}). Check "
            "the network, or run `orthoner prepare` elsewhere and copy its cache to ORTHONER_CACHE."
        ) from error


def write_pieces(folder: Path, embeddings: Embeddings, projection: Projection) -> None:
    matrix = embeddings.weights @ projection.axes - projection.mean @ projection.axes
    matrix.astype("<f4").tofile(folder / MATRIX_FILE)
    (folder / _VOCABULARY_FILE).write_bytes(embeddings.vocabulary)
    write_header(folder, TableHeader(rows=matrix.shape[0], dimension=matrix.shape[1]))


def open_pieces(folder: Path) -> PieceTable:
    _, matrix = open_matrix(folder)
    return PieceTable((folder / _VOCABULARY_FILE).read_text("utf-8").split("\n"), matrix)
