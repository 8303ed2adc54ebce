"""python -m benchmarks.linking DATA [--fit]"""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.linking.costs import print_costs
from benchmarks.linking.counting import print_counting
from benchmarks.linking.fitting import fitted_weights
from benchmarks.linking.places import print_places


def main(
    data: Annotated[Path, typer.Argument(help="The folder of corpora.")] = Path("../shared/data"),
    fit: Annotated[bool, typer.Option(help="Print the weights for choice.py instead.")] = False,
) -> None:
    if fit:
        for name, weight in fitted_weights(data).items():
            print(f'    "{name}": {weight},')
        return
    print_places(data)
    print_counting(data)
    print_costs(data)


if __name__ == "__main__":
    typer.run(main)
