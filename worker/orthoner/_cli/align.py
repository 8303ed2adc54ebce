from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import orjson
import typer

from orthoner._cli.outputs import check_output_file
from orthoner._cli.shared import AsJson, TopWords, language_code
from orthoner._model.folder import SMALL_MODEL, ModelFolder
from orthoner._model.vectors.sources import file_source, open_file

if TYPE_CHECKING:
    from orthoner_train.alignment.fitting import AlignmentReport

app = typer.Typer(no_args_is_help=True, help="Carry one language's vectors onto another's.")

Source = Annotated[Path, typer.Option(help="The vectors to move: a .vec or .bin file.")]
Target = Annotated[Path, typer.Option(help="The vectors to move them onto.")]
Matrix = Annotated[Path, typer.Option(help="Rows of numbers, for `source @ matrix`.")]
Dictionary = Annotated[
    Path | None,
    typer.Option(help="A word pair on each line.", show_default="words spelled alike"),
]
SourceColumn = Annotated[
    int | None, typer.Option(min=1, max=2, help="Of the dictionary.", show_default="detected")
]
Candidates = Annotated[int, typer.Option(min=1, help="Target words to look for translations in.")]
Plot = Annotated[Path | None, typer.Option(help="Draw some pairs, as .png, .svg or .pdf.")]


@app.command()
def fit(
    ctx: typer.Context,
    source: Source,
    target: Target,
    out: Annotated[Path, typer.Option(help="For the matrix: d rows of text, no header.")],
    dictionary: Dictionary = None,
    source_column: SourceColumn = None,
    method: Annotated[
        Literal["svd", "sgd"], typer.Option(help="Procrustes, or unconstrained least squares.")
    ] = "svd",
    refine: Annotated[int, typer.Option(min=0, help="Rounds of refinement with CSLS.")] = 0,
    top: TopWords = 0,
    candidates: Candidates = 200_000,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Fit a matrix W on all pairs, so that `source @ W` is near the target.

    The precision is that of a second fit, with a tenth of the source words held out.

    `orthoner align fit --source de.vec --target en.vec --dictionary de-en.txt --out W.txt`
    """
    from orthoner_train.alignment import dictionaries, fitting, matrix_file
    from orthoner_train.alignment import plot as plotting

    check_output_file(ctx, "out")
    if plot:
        check_output_file(ctx, "plot")
        plotting.check_plot_file(plot)
    tables = open_file(source, top), open_file(target, top)
    aligner = fitting.Aligner(*tables, candidates)
    pairs = (
        dictionaries.read_for_tables(dictionary, *tables, source_column)
        if dictionary
        else dictionaries.identical_pairs(*tables)
    )
    matrix = aligner.fit(pairs, method, refine)
    matrix_file.write_matrix(out, matrix)
    kept, held = fitting.held_out(pairs)
    if len(aligner.known_vectors(kept)[0]) and len(aligner.known_vectors(held)[0]):
        matrix = aligner.fit(kept, method, refine)
    else:
        held = []
    _show(aligner.report(pairs, held, matrix), "held-out ", as_json)
    if plot:
        plotting.draw_pairs(aligner, held or pairs, matrix, plot)


@app.command()
def evaluate(
    ctx: typer.Context,
    source: Source,
    target: Target,
    matrix: Matrix,
    dictionary: Annotated[Path, typer.Option(help="A word pair on each line.")],
    source_column: SourceColumn = None,
    top: TopWords = 0,
    candidates: Candidates = 200_000,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Measure a matrix on a dictionary. Refuses one that is transposed, or for other vectors.

    `orthoner align evaluate --source wiki.ar.vec --target wiki.en.vec --matrix ar.txt
    --dictionary ar-en.txt`
    """
    from orthoner_train.alignment import dictionaries, fitting, matrix_file, procrustes
    from orthoner_train.alignment import plot as plotting

    if plot:
        check_output_file(ctx, "plot")
        plotting.check_plot_file(plot)
    tables = open_file(source, top), open_file(target, top)
    aligner = fitting.Aligner(*tables, candidates)
    found = matrix_file.read_matrix(matrix, tables[0].matrix.shape[1])
    pairs = dictionaries.read_for_tables(dictionary, *tables, source_column)
    procrustes.check_direction(found, pairs, *tables)
    _show(aligner.report(pairs, pairs, found), "", as_json)
    if plot:
        plotting.draw_pairs(aligner, pairs, found, plot)


@app.command()
def apply(
    ctx: typer.Context,
    vectors: Annotated[Path, typer.Option(help="A .vec or .bin file.")],
    matrix: Matrix,
    out: Annotated[Path, typer.Option(help="The .vec file to write, at unit length.")],
    back: Annotated[
        bool, typer.Option("--back", help="From the target to the source, by the transpose.")
    ] = False,
    top: TopWords = 0,
) -> None:
    """Write vectors as they are after a matrix.

    `orthoner align apply --vectors wiki.en.vec --matrix W.txt --back --out en-as-de.vec`
    """
    from orthoner_train.alignment.matrix_file import read_matrix, write_mapped

    check_output_file(ctx, "out")
    table = open_file(vectors, top)
    found = read_matrix(matrix, table.matrix.shape[1])
    write_mapped(out, table, found.T if back else found)


@app.command()
def add(
    lang: Annotated[str, typer.Option(help="The language to add.")],
    model: Annotated[str, typer.Option(help="A name, NAME:VERSION, or folder.")] = SMALL_MODEL,
    vectors: Annotated[
        Path | None, typer.Option(help="Its .vec or .bin file.", show_default="the model's table")
    ] = None,
    dictionary: Dictionary = None,
    source_column: SourceColumn = None,
    matrix: Annotated[
        Path | None, typer.Option(help="Use this one, such as Smith et al.'s, and fit none.")
    ] = None,
    top: TopWords = 0,
    repository: Annotated[Path, typer.Option(help="A Triton model repository.")] = Path(
        "model_repo"
    ),
) -> None:
    """Add a language to a model as a new version, with no training, and print its folder.

    `orthoner align add --lang el --dictionary el-en.txt`
    """
    from orthoner_train.alignment.adding import add_language

    code, table = language_code(lang), file_source(vectors, top=top) if vectors else None
    path, entry = add_language(
        ModelFolder.open(model), code, repository, table, dictionary, matrix, source_column
    )
    if scores := entry.precision_at_1:
        typer.echo(
            f"{entry.dictionary_pairs:,} pairs. Held-out precision at 1: {scores.fitted:.3f} "
            f"fitted, {scores.identity:.3f} with the identity. Kept: {entry.matrix}.",
            err=True,
        )
    print(path)


def _show(report: "AlignmentReport", kind: str, as_json: bool) -> None:
    if as_json:
        print(orjson.dumps(report).decode())
        return
    precision = report["precision"]
    print(f"{report['pairs']:,} pairs, of which {report['coverage']:.1%} have both vectors.")
    print(f"Precision on {precision['words']:,} {kind}words:")
    for name, shares in (("cosine", precision["cosine"]), ("CSLS", precision["csls"])):
        print(f"  {name:7}", *(f"at {rank}: {share:.3f} " for rank, share in shares.items()))
