from typing import Annotated

import msgspec
import orjson
import typer

from orthoner._cli.shared import AsJson, ModelName
from orthoner._model.folder import ModelFolder
from orthoner._model.label_set import LabelSet
from orthoner._model.vectors.sources import is_prepared

app = typer.Typer(no_args_is_help=True, help="Inspect a model.")


@app.command()
def info(
    name: Annotated[str, typer.Argument(metavar="MODEL", help="Instead of --model.")] = "",
    model: ModelName = "",
    as_json: AsJson = False,
) -> None:
    """Show a model's labels, network, vectors and training data. --json prints its manifest.

    `orthoner model info multilingual-large`
    """
    from orthoner._base.terminal import console, printable
    from orthoner._engines import transformer

    folder = ModelFolder.open(name or model)
    manifest = folder.manifest
    if as_json:
        print(orjson.dumps(msgspec.to_builtins(manifest)).decode())
        return
    sizes = (f"{key} {manifest.network.get(key)}" for key in ("layers", "hidden"))
    facts = {
        "Model": f"{manifest.name}:{manifest.version}, format {manifest.format}",
        "Folder": str(folder.path),
        "Labels": ", ".join(LabelSet(manifest, "coarse").labels),
        **({"Fine labels": ", ".join(manifest.labels)} if manifest.coarse else {}),
        "Languages": f"{len(manifest.languages)}; see `orthoner languages`",
        "Encoder": manifest.encoder,
        "Reader": ", ".join([manifest.reader, *sizes]),
    }
    if base := manifest.base:
        state = "in the cache" if transformer.is_prepared(folder, is_int8=True) else "not prepared"
        facts["Base"] = f"the first {base.layers} layers of {base.source}, {state}"
    for key, table in manifest.tables.items():
        state = "in the cache" if is_prepared(table) else "not prepared"
        if table.kind == "unigram":
            state = f"in the folder of {manifest.shares}" if manifest.shares else "in the folder"
        facts[f"Table {key}"] = (
            f"{table.kind} of {table.source}, {manifest.dimension} dimensions, {state}"
        )
    for key, value in facts.items():
        console.print(printable(f"{key + ':':12} {value}"), soft_wrap=True)
    console.print("\nTraining data")
    for each in manifest.data:
        about = "; ".join(filter(None, [each.use, each.credit, each.licence]))
        console.print(printable(f"{each.name}: {about}"), soft_wrap=True)
