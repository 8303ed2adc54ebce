"""A recipe's vector tables, fingerprinted and converted into the cache."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from orthoner._base.errors import SetupError
from orthoner._model.lexicon import table_serving
from orthoner._model.manifest import TableSource
from orthoner._model.vectors.bert_import import Projection, fetch_embeddings
from orthoner._model.vectors.sources import file_source, open_table
from orthoner._model.vectors.table import Vectors, VectorTable
from orthoner_train.recipe import TableRecipe


@dataclass(frozen=True)
class Tables:
    """All by the tables' names."""

    sources: dict[str, TableSource]
    projections: dict[str, Projection]
    opened: dict[str, VectorTable]

    def name_for(self, lang: str) -> str:
        name = table_serving(lang, self.sources)
        if name is None:
            raise SetupError(f"No table of the recipe serves {lang!r}. Add one, or use --from.")
        return name


def load_tables(recipes: dict[str, TableRecipe], data: Path) -> Tables:
    tables = Tables({}, {}, {})
    for name, recipe in recipes.items():
        path = (data / recipe.source).absolute()
        location = recipe.source if recipe.kind == "pieces" and not path.exists() else str(path)
        if recipe.kind == "pieces":
            embeddings = fetch_embeddings(location)
            tables.projections[name] = principal_axes(embeddings.weights, recipe.dimension)
            fingerprint = embeddings.fingerprint(tables.projections[name])
        else:
            fingerprint = file_source(path, recipe.kind, recipe.top).fingerprint
        tables.sources[name] = TableSource(
            kind=recipe.kind,
            source=location,
            fingerprint=fingerprint,
            top=recipe.top,
            languages=recipe.languages,
            scripts=recipe.scripts,
        )
        tables.opened[name] = open_table(tables.sources[name], tables.projections.get(name))
    dimensions = {name: table.matrix.shape[1] for name, table in tables.opened.items()}
    if len(set(dimensions.values())) > 1:
        raise SetupError(f"The tables' dimensions differ: {dimensions}. Use tables of one size.")
    return tables


def principal_axes(weights: Vectors, dimension: int) -> Projection:
    wide = weights.astype(np.float64)
    mean = wide.mean(axis=0)
    wide -= mean
    _, axes = np.linalg.eigh(wide.T @ wide)
    return Projection(mean.astype(np.float32), axes[:, ::-1][:, :dimension].astype(np.float32))
