from typing import Annotated, Literal

import typer

from orthoner._base.cache import cache_root
from orthoner._cli.shared import ModelName
from orthoner._language.langid import LangidIdentifier
from orthoner._messages.settings import MessageSettings
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings


def prepare(
    model: ModelName = "",
    precision: Annotated[
        Literal["int8", "float32"],
        typer.Option(envvar="ORTHONER_PRECISION", help="As the workers will have it."),
    ] = "int8",
) -> None:
    """Build and check a model's weights, the detector and the tables of --link.

    They go to ORTHONER_CACHE, or else to ~/.cache/orthoner, and then need no network. For
    multilingual-xl it downloads the base, 2.2 GB, unless ORTHONER_BASE names its folder.

    `orthoner prepare --model multilingual-xl`
    """
    from orthoner._annotators.linking.linker import Linker

    pipeline = load_pipeline(
        PipelineSettings.of(model=model, precision=precision), MessageSettings()
    )
    print(f"{pipeline.model} is ready. The cache is {cache_root()}.")
    print(f"The detector knows {len(LangidIdentifier().tags)} languages.")
    print(f"The tables for --link have the version {Linker().version}.")
