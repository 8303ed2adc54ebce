"""`orthoner align add`: one more language for a model, as a new version with the same network."""

from pathlib import Path

import msgspec
import safetensors.numpy

from orthoner._base.errors import SetupError
from orthoner._model import folder as layout
from orthoner._model.folder import ModelFolder
from orthoner._model.lexicon import table_serving
from orthoner._model.manifest import PIVOT, DataSource, Language, TableSource
from orthoner._model.vectors.sources import open_table
from orthoner_train.alignment.dictionaries import identical_pairs, read_for_tables
from orthoner_train.alignment.language import aligned
from orthoner_train.alignment.matrix_file import read_matrix
from orthoner_train.alignment.procrustes import MIN_PAIRS
from orthoner_train.export.repository import write_version


def add_language(
    folder: ModelFolder,
    lang: str,
    repository: Path,
    vectors: TableSource | None = None,
    dictionary: Path | None = None,
    matrix: Path | None = None,
    source_column: int | None = None,
) -> tuple[Path, Language]:
    """Without `vectors`, a table of the model must serve the language."""
    manifest, lexicon = folder.manifest, folder.lexicon()
    if manifest.encoder == "transformer":
        raise SetupError(
            f"{manifest.name} has no matrices, and takes any language as it is. To improve it in "
            "one, tune it with `orthoner train --from`."
        )
    old = manifest.languages.get(lang)
    if lang == PIVOT or (old is not None and old.number):
        raise SetupError(
            f"{manifest.name} was trained on {lang!r} as it is aligned now, so a new matrix would "
            "do harm. Fine-tune it instead, with `orthoner train --from`."
        )
    if vectors is not None and manifest.encoder == "codes":
        raise SetupError(
            f"{manifest.name} reads words by the pieces of its own table, which other vectors "
            "cannot replace. Leave out --vectors, or train a model on vectors."
        )
    tables, english = dict(manifest.tables), lexicon.embedder(PIVOT)
    if vectors is not None:
        name = f"{lang}-{vectors.fingerprint[:8]}"
        tables[name] = msgspec.structs.replace(vectors, languages=[lang])
        table = open_table(vectors, None)
    elif serving := (old.table if old else table_serving(lang, tables)):
        name, table = serving, lexicon.table(serving)
    else:
        raise SetupError(f"{manifest.name} has no vectors for {lang!r}. Give --vectors.")
    if table.matrix.shape[1] != manifest.dimension:
        raise SetupError(
            f"The vectors have {table.matrix.shape[1]} dimensions, and {manifest.name} takes "
            f"{manifest.dimension}. Use vectors of that size."
        )
    if dictionary is not None:
        pairs = read_for_tables(dictionary, table, english.table, source_column)
    elif table is english.table:
        raise SetupError(f"{lang!r} shares its table with English. Give --dictionary.")
    else:
        pairs = identical_pairs(table, english.table)
    entry = Language(table=name, table_fingerprint=tables[name].fingerprint, matrix="fitted")
    given = read_matrix(matrix, manifest.dimension) if matrix else None
    # Between separate tables the identity is never the better choice.
    found = aligned(entry, table, english, pairs, given, is_plain=table is not english.table)
    if found is None:
        raise SetupError(f"Under {MIN_PAIRS} word pairs have vectors. Give a larger --dictionary.")

    files = {name: folder.read(name) for name in manifest.checksums}
    arrays = safetensors.numpy.load(files[layout.ALIGNMENT_FILE])
    arrays = {
        key: a for key, a in arrays.items() if key not in (f"matrix/{lang}", f"centre/{lang}")
    }
    arrays |= layout.pack_alignment({lang: found[1]}, {})
    files[layout.ALIGNMENT_FILE] = safetensors.numpy.save(arrays)
    used = [DataSource(name=dictionary.name, use="dictionaries", lang=lang)] if dictionary else []
    extended = msgspec.structs.replace(
        manifest,
        tables=tables,
        shares="",
        languages=manifest.languages | {lang: found[0]},
        data=manifest.data + used,
    )
    return write_version(repository, extended, files), found[0]
