"""From a SentencePiece model's embeddings to a table of pieces in lower case, and its matrices."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from safetensors import safe_open

from orthoner._base.errors import SetupError
from orthoner._model.vectors.bert_import import fetch
from orthoner._model.vectors.table import Vectors, look_up, unit_length
from orthoner._model.vectors.unigram_table import PLACE_MARKS, WORD_START, UnigramTable
from orthoner._text.normal_form import normal_form
from orthoner._text.words import Words
from orthoner_train.alignment.dictionaries import Pair

_PAIRS_FOR_AXES = 4000  # of each language, so that none decides alone
_STEPS = 8  # to a standard deviation: finer ones only make the file compress worse
_PIECE_FACTS = 3


@dataclass(frozen=True)
class FoldedPieces:
    """A piece stands for all that differ only in case or normal form."""

    pieces: list[str]
    scores: Vectors
    vectors: Vectors
    capital_shares: Vectors


def folded_pieces(source: str) -> FoldedPieces:
    listed, embeddings = _fetch_unigrams(source)
    variants: dict[str, list[int]] = defaultdict(list)
    for row, (piece, score) in enumerate(listed):
        if score < 0 and "\n" not in (form := normal_form(piece).lower()):  # Not <s> and its like.
            variants[form].append(row)
    probabilities = np.exp([score for _, score in listed])
    is_capital = np.array([piece != piece.lower() for piece, _ in listed])
    rows = np.concatenate(list(variants.values()))
    firsts = np.cumsum([0, *map(len, variants.values())])[:-1]
    totals = np.add.reduceat(probabilities[rows], firsts)
    # Nearly equal weights, or the rare name "Bill" would vanish in the common word.
    weighted = unit_length(embeddings - embeddings.mean(axis=0))[rows]
    weighted *= (probabilities[rows] ** 0.25).astype(np.float32)[:, None]
    marks = np.random.default_rng(0).standard_normal((len(PLACE_MARKS), weighted.shape[1]))
    vectors = np.vstack([np.add.reduceat(weighted, firsts), marks.astype(np.float32)])
    capitals = np.add.reduceat((probabilities * is_capital)[rows], firsts) / totals
    scores, shares = (np.pad(each, (0, len(marks))) for each in (np.log(totals), capitals))
    return FoldedPieces(
        [*variants, *PLACE_MARKS],
        scores.astype(np.float32),
        unit_length(vectors),
        shares.astype(np.float32),
    )


def _fetch_unigrams(source: str) -> tuple[list[tuple[str, float]], Vectors]:
    model = orjson.loads(fetch(source, "tokenizer.json").read_bytes())["model"]
    with safe_open(fetch(source, "model.safetensors"), "numpy") as tensors:
        names = [name for name in list(tensors.keys()) if name.endswith("word_embeddings.weight")]
        if "unk_id" not in model or len(names) != 1:
            raise SetupError(f"{source} has no unigram pieces. Name a model such as XLM-R.")
        return model["vocab"], tensors.get_tensor(names[0]).astype(np.float32, copy=False)


def piece_inputs(folded: FoldedPieces, width: int) -> NDArray[np.float16]:
    """[pieces, width]: what training learns a piece's own vector from, at about unit variance."""
    variances, axes = np.linalg.eigh(folded.vectors.T @ folded.vectors)
    kept = slice(-(width - _PIECE_FACTS), None)
    reduced = folded.vectors @ (axes[:, kept] / np.maximum(variances[kept], 1e-9) ** 0.25)
    facts = (
        4 * (folded.capital_shares - 0.5),
        (folded.scores - folded.scores.mean()).clip(max=6),
        [2.0 * piece.startswith(WORD_START) for piece in folded.pieces],
    )
    return np.column_stack([reduced / reduced.std(), *facts]).astype(np.float16)


def shared_directions(
    folded: FoldedPieces, dictionaries: Mapping[str, list[Pair]], dimension: int
) -> NDArray[np.int8]:
    """[pieces, dimension]: along the axes on which translations agree, or else the principal."""
    table = UnigramTable(Words.of(folded.pieces), folded.scores, folded.vectors)
    covariance = 1e-6 * (folded.vectors[::10].T @ folded.vectors[::10])
    for pairs in dictionaries.values():
        sample = evenly(pairs, _PAIRS_FOR_AXES)
        english, foreign = (look_up(table, [pair[side] for pair in sample]) for side in (0, 1))
        crossed = (english - english.mean(axis=0)).T @ (foreign - foreign.mean(axis=0))
        covariance += crossed + crossed.T
    axes = np.linalg.eigh(covariance)[1][:, -dimension:]
    directions = unit_length(folded.vectors @ axes) * (_STEPS * dimension**0.5)
    directions[-len(PLACE_MARKS) :] = 0
    whole: NDArray[np.int8] = directions.round().clip(-127, 127).astype(np.int8)
    return whole


def evenly(pairs: list[Pair], most: int) -> list[Pair]:
    return pairs[:: 1 + len(pairs) // most]


def fingerprint(arrays: Collection[NDArray[Any]]) -> str:
    return hashlib.sha256(b"".join(each.tobytes() for each in arrays)).hexdigest()
