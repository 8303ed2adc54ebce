"""A matrix for each language: fitted, then kept only where it beats the identity."""

import logging
from pathlib import Path

from tqdm import tqdm

from orthoner._model.lexicon import Lexicon, table_serving
from orthoner._model.manifest import PIVOT, Language
from orthoner._model.vectors.embedder import Alignment, Embedder
from orthoner._model.vectors.table import look_up
from orthoner_train.alignment.dictionaries import Pair, files_by_language
from orthoner_train.alignment.language import aligned
from orthoner_train.alignment.matrix_file import read_matrix
from orthoner_train.alignment.procrustes import MIN_PAIRS
from orthoner_train.alignment.tables import Tables
from orthoner_train.recipe import AlignmentRecipe

log = logging.getLogger(__name__)


def fit_lexicon(
    tables: Tables, dictionaries: dict[str, list[Pair]], recipe: AlignmentRecipe, data: Path
) -> Lexicon:
    name = tables.name_for(PIVOT)
    table = tables.opened[name]
    published = files_by_language(recipe.matrices, data, recipe.languages)
    words = sorted({pair.english for pairs in dictionaries.values() for pair in pairs})
    vectors = look_up(table, words)
    centre = vectors[vectors.any(axis=1)].mean(axis=0) if vectors.any() else None
    english = Embedder(table, Alignment(centre))
    fingerprint = tables.sources[name].fingerprint
    languages = {PIVOT: Language(table=name, table_fingerprint=fingerprint, matrix="identity")}
    alignments = {PIVOT: english.alignment}
    for lang in tqdm(sorted({*dictionaries, *published} - {PIVOT}), "aligning", leave=False):
        own = table_serving(lang, tables.sources)
        if own is None:
            log.warning("No matrix for %s: no table serves it.", lang)
            continue
        matrix = read_matrix(published[lang], table.matrix.shape[1]) if lang in published else None
        entry = Language(
            table=own, table_fingerprint=tables.sources[own].fingerprint, matrix="fitted"
        )
        pairs = dictionaries.get(lang, [])
        if found := aligned(entry, tables.opened[own], english, pairs, matrix, recipe.plain):
            languages[lang], alignments[lang] = found
        else:
            log.warning("No matrix for %s: the tables know under %d of its pairs.", lang, MIN_PAIRS)
    return Lexicon(tables.sources, tables.opened.__getitem__, languages, alignments, recipe.aliases)
