from pathlib import Path
from typing import Annotated, Literal

import orjson
import typer

from orthoner._base.errors import DocumentError, SetupError
from orthoner._cli import groups
from orthoner._cli.options import Flags, SettingsCommand
from orthoner._cli.outputs import check_output_file
from orthoner._cli.shared import SourceName, TopWords
from orthoner._data.sources.item import Item, in_batches
from orthoner._data.sources.source import open_source
from orthoner._messages.settings import MessageSettings
from orthoner._model.vectors.sources import file_source, open_file, open_table
from orthoner._model.vectors.table import look_up, unit_length
from orthoner._transport.registry.codecs import decoder_for

app = typer.Typer(no_args_is_help=True, help="Import, train and inspect fastText vectors.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A .vec or .bin file, plain, compressed or zipped.")],
    top: TopWords = 0,
    kind: Annotated[
        Literal["words", "subwords"] | None,
        typer.Option(
            help="`words` takes the .vec of an archive with both.", show_default="detected"
        ),
    ] = None,
) -> None:
    """Convert vectors into the cache, and print their lines for a recipe.

    `orthoner vectors import wiki.de.zip --top 200000`
    """
    source = file_source(file, kind, top)
    rows, dimension = open_table(source, None).matrix.shape
    typer.echo(f"{rows:,} rows of {dimension} numbers are in the cache.", err=True)
    path = orjson.dumps(source.source.encode(errors="replace").decode()).decode()
    print(f'kind = "{source.kind}"\nsource = {path}' + (f"\ntop = {top}" if top else ""))


@app.command(cls=SettingsCommand)
def train(
    ctx: typer.Context,
    source: SourceName,
    messages: Annotated[
        MessageSettings, Flags(without=["offset_unit", "copy_text", "copy_fields"])
    ],
    cut: groups.UnscoredSource,
    connection: groups.ReadingConnection,
    out: Annotated[Path, typer.Option(help="The .bin file to write.")],
    method: Literal["skipgram", "cbow"] = "skipgram",
    dimension: Annotated[int, typer.Option(min=1, max=4096)] = 300,
    epochs: Annotated[int, typer.Option(min=1)] = 5,
    window: Annotated[int, typer.Option(min=1, help="Words of context on each side.")] = 5,
    negatives: Annotated[int, typer.Option(min=1, help="Negative samples.")] = 5,
    min_count: Annotated[int, typer.Option(min=1, help="Rarer words get no row.")] = 5,
    min_ngram: Annotated[int, typer.Option(min=1)] = 3,
    max_ngram: Annotated[int, typer.Option(min=0, help="0 turns subwords off.")] = 6,
    buckets: Annotated[int, typer.Option(min=1, help="Rows for the subwords.")] = 500_000,
) -> None:
    """Train vectors with negative sampling and subwords, on a file or a topic.

    `orthoner vectors train articles.txt --out mine.bin`
    """
    from orthoner_train.fasttext_training import train_vectors

    check_output_file(ctx, "out")
    decoder = decoder_for(messages)

    def text_of(item: Item) -> str:
        document = item.decoded(decoder)
        if isinstance(document, DocumentError):
            raise SetupError(f"{item.place}: {document.detail}")
        return document.text

    options = {"model": method, "dim": dimension, "epoch": epochs, "ws": window, "neg": negatives}
    options |= {"minCount": min_count, "minn": min_ngram, "maxn": max_ngram, "bucket": buckets}
    with open_source(source, cut, connection, decoder) as opened:
        batches = (list(map(text_of, items)) for items in in_batches(opened.documents()))
        words = train_vectors(batches, out, options)
    typer.echo(f"Wrote vectors for {words:,} words to {out}.", err=True)


@app.command()
def neighbours(
    word: str,
    vectors: Annotated[Path, typer.Option(help="The word's .vec or .bin file.")],
    target: Annotated[Path | None, typer.Option(help="Look among these vectors instead.")] = None,
    matrix: Annotated[Path | None, typer.Option(help="Carries the word to the target.")] = None,
    back: Annotated[bool, typer.Option("--back", help="Use the matrix's transpose.")] = False,
    count: Annotated[int, typer.Option(min=1)] = 10,
    top: TopWords = 0,
    candidates: Annotated[int, typer.Option(min=1, help="Words to look among.")] = 200_000,
) -> None:
    """List a word's nearest neighbours with their cosines, within a language or across two.

    `orthoner vectors neighbours Haus --vectors wiki.de.vec --target wiki.en.vec --matrix W.txt`
    """
    from orthoner._base.terminal import printable
    from orthoner_train.alignment.fitting import Aligner
    from orthoner_train.alignment.matrix_file import read_matrix
    from orthoner_train.alignment.retrieval import Vocabulary, nearest

    table = open_file(vectors, top)
    among = Vocabulary.of(
        Aligner(table, open_file(target, top) if target else table).target, candidates
    )
    query = look_up(table, [word.encode(errors="replace").decode() or " "])
    if not query.any():
        raise SetupError(f"{vectors} has no vector for {word!r}. A .bin file has one for any word.")
    if matrix is not None:
        found = read_matrix(matrix, query.shape[1])
        query = unit_length(query @ (found.T if back else found))
    rows = nearest(query, among.vectors, count + 1)[0].tolist()
    for row in [row for row in rows if target or among.words[row] != word][:count]:
        print(f"{among.vectors[row] @ query[0]:.3f}\t{printable(among.words[row])}")
