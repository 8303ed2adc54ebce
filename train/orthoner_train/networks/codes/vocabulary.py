"""A new tagger on word codes, and what it knows of words before training."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy
import torch

from orthoner._language.codes import likely_script
from orthoner._model.folder import ModelFolder, pack_alignment
from orthoner._model.lexicon import Lexicon
from orthoner._model.manifest import Language, TableSource
from orthoner._model.vectors.embedder import Alignment
from orthoner._model.vectors.unigram_table import UnigramTable
from orthoner._model.word_inputs import Arrays
from orthoner._text.words import Words
from orthoner_train.alignment.dictionaries import files_by_language, load_dictionaries
from orthoner_train.alignment.lexicon import fit_lexicon
from orthoner_train.alignment.tables import Tables
from orthoner_train.checkpoints import kept_array
from orthoner_train.data.shards import Shard
from orthoner_train.networks.codes import table as tables
from orthoner_train.networks.codes import word_facts
from orthoner_train.networks.codes.encoder import Encoder, PieceVectors
from orthoner_train.networks.codes.tagger import CodesTagger, Vocabulary
from orthoner_train.networks.codes.warm_start import load_starts
from orthoner_train.networks.restoring import weights_in
from orthoner_train.recipe import AlignmentRecipe, CodesRecipe, Recipe, digest

log = logging.getLogger(__name__)

TABLE_NAME = "pieces"
_PAIRS_FOR_MATRIX = 12_000


def new_tagger(
    recipe: Recipe, shards: Sequence[Shard], starts: dict[str, ModelFolder], data: Path, run: Path
) -> CodesTagger:
    """With the vocabulary and weights of the readers' `starts`, or else a vocabulary of its own."""
    encoder = recipe.encoder
    assert isinstance(encoder, CodesRecipe)
    if starts:
        vocabulary = Vocabulary.of(weights_in(next(iter(starts.values()))))
        piece_inputs = kept_array(
            run / f"pieces-{digest(encoder.source, encoder.source_width)}.npy",
            lambda: tables.piece_inputs(_folded(encoder.source, data), encoder.source_width),
        )
    else:
        arrays = _stored(encoder, recipe.alignment, shards, data, run)
        vocabulary, piece_inputs = (
            _opened(arrays, encoder, recipe.alignment),
            arrays["piece_inputs"],
        )
    torch.manual_seed(recipe.seed)
    pieces = PieceVectors(torch.tensor(piece_inputs), encoder.piece_width)
    words = Encoder(encoder, pieces, vocabulary.lists)
    model = CodesTagger(recipe.labels, recipe.readers, words, vocabulary)
    if starts:
        load_starts(model, starts, run)
    return model


def _stored(
    encoder: CodesRecipe, alignment: AlignmentRecipe, shards: Sequence[Shard], data: Path, run: Path
) -> Arrays:
    """Made once for a run folder, from the shards that it then has."""
    languages = sorted({shard.lang for shard in shards})
    sizes = (encoder.dimension, encoder.source_width, encoder.spelling_rows)
    lists = (encoder.counted_text, encoder.gazetteer, encoder.scripts, encoder.dictionary_of)
    name = digest(encoder.source, sizes, lists, alignment, languages, *encoder.lists)
    path = run / f"vocabulary-{name}.safetensors"
    if not path.exists():
        log.info("Building the table, the matrices and the word lists.")
        arrays = _built(encoder, alignment, shards, data)
        safetensors.numpy.save_file(arrays, path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)
    return safetensors.numpy.load_file(path)


def _folded(source: str, data: Path) -> tables.FoldedPieces:
    return tables.folded_pieces(str(data / source) if (data / source).is_dir() else source)


def _built(
    encoder: CodesRecipe, alignment: AlignmentRecipe, shards: Sequence[Shard], data: Path
) -> dict[str, np.ndarray]:
    trained = sorted({shard.lang for shard in shards})
    found = load_dictionaries(alignment, data)
    stand_ins = encoder.dictionary_of
    dictionaries = {
        lang: found[own] for lang in trained if (own := stand_ins.get(lang, lang)) in found
    }
    folded = _folded(encoder.source, data)
    matrix = tables.shared_directions(folded, dictionaries, encoder.dimension)
    table = UnigramTable(Words.of(folded.pieces), folded.scores, matrix)
    arrays: dict[str, np.ndarray] = {
        "pieces": np.frombuffer("\n".join(folded.pieces).encode(), np.uint8),
        "scores": folded.scores,
        "vectors": matrix,
    }
    source = TableSource(
        kind="unigram", source=encoder.source, fingerprint=tables.fingerprint(arrays.values())
    )
    sampled = {lang: tables.evenly(own, _PAIRS_FOR_MATRIX) for lang, own in dictionaries.items()}
    described = Tables({TABLE_NAME: source}, {}, {TABLE_NAME: table})
    lexicon = fit_lexicon(described, sampled, alignment, data)
    unrotated = Language(table=TABLE_NAME, table_fingerprint=source.fingerprint, matrix="identity")
    languages = {
        lang: msgspec.structs.replace(
            lexicon.languages.get(lang, unrotated),
            number=number,
            latin_script=likely_script(lang) == "Latn",
        )
        for number, lang in enumerate(sorted({*trained, *lexicon.languages}), 1)
    }
    alignments = {
        lang: lexicon.alignments.get(lang, lexicon.alignments["en"]) for lang in languages
    }
    texts = files_by_language(encoder.counted_text, data, ()).values()
    lists = [word_facts.names_in(data / each.path, each.columns) for each in encoder.lists]
    arrays |= word_facts.word_facts(trained, dictionaries, texts, encoder.gazetteer, lists)
    arrays["sounds"] = word_facts.sounds()
    arrays["spelling_keys"] = word_facts.frequent_spellings(
        chain.from_iterable(shards), table, arrays["sounds"], encoder.spelling_rows
    )
    entries = (msgspec.structs.replace(source, scripts=encoder.scripts), languages)
    return {
        **{f"list/{name}": array for name, array in arrays.items()},
        **pack_alignment(alignments, {}),
        "piece_inputs": tables.piece_inputs(folded, encoder.source_width),
        "entries": np.frombuffer(msgspec.json.encode(entries), np.uint8),
    }


def _opened(arrays: Arrays, encoder: CodesRecipe, alignment: AlignmentRecipe) -> Vocabulary:
    lists = {key[5:]: array for key, array in arrays.items() if key.startswith("list/")}
    source, languages = msgspec.json.decode(
        arrays["entries"].tobytes(), type=tuple[TableSource, dict[str, Language]]
    )
    table = UnigramTable.stored(lists)
    alignments = {
        lang: Alignment(arrays.get(f"centre/{lang}"), arrays.get(f"matrix/{lang}"))
        for lang in languages
    }
    for lang, each in alignments.items():
        if each.matrix is not None:
            is_used = "matrices" not in encoder.without
            matrix = each.matrix.astype(np.float32) if is_used else None
            alignments[lang] = replace(each, matrix=matrix)
    lexicon = Lexicon(
        {TABLE_NAME: source}, lambda _: table, languages, alignments, alignment.aliases
    )
    return Vocabulary(lexicon, lists)
