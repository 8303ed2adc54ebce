import logging

import typer

from tests.harness.simulation.history import first_failure
from tests.harness.simulation.planted import Bug, planted


def main(histories: int = 100_000, first_seed: int = 0, plant: Bug = "none") -> None:
    """Exits with 1 at the first history that breaks a guarantee. A single one shows its log."""
    logging.basicConfig(level=logging.INFO if histories == 1 else logging.CRITICAL)
    with planted(plant):
        failure = first_failure(range(first_seed, first_seed + histories))
    print(failure or f"{histories:,} histories kept every guarantee.")
    raise typer.Exit(int(failure is not None))


typer.run(main)
