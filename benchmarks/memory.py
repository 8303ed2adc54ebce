"""A worker's memory over a long stream whose vocabulary never stops growing. Linux only."""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import orjson
import typer

from benchmarks.harness import ORTHONER, Process, Topics, broker, private_megabytes

_ROUNDS = 10
_ALLOWED_GROWTH = 0.10


def _documents(count: int, chance: random.Random) -> Iterator[bytes]:
    """Each has two words that were never seen before."""
    for _ in range(count):
        names = ("".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=9)).title() for _ in "12")
        text = "{} has moved from {} to Lisbon.".format(*names)
        yield orjson.dumps({"text": text, "lang": chance.choice(["en", "de", "es", "fr"])})


def main(documents: int = 1_000_000) -> None:
    """Exits with 1 if the samples, one after each tenth, are more than 10% apart."""
    chance, samples = random.Random(0), []
    with tempfile.TemporaryDirectory() as scratch, broker(Path(scratch)) as address:
        topics = Topics.create(address, partitions=4)
        with Process([*ORTHONER, "worker", *topics.flags()], Path(scratch) / "log") as worker:
            for done in range(1, _ROUNDS + 1):
                topics.publish(_documents(documents // _ROUNDS, chance))
                topics.wait_until_committed(worker, seconds=900)
                samples.append(private_megabytes(worker.popen.pid))
                print(
                    f"{done * documents // _ROUNDS:>9,} documents: {samples[-1]:.0f} MB", flush=True
                )
    growth = max(samples) / min(samples) - 1
    print(f"Highest over lowest: {growth:+.1%}")
    raise typer.Exit(int(growth > _ALLOWED_GROWTH))


if __name__ == "__main__":
    typer.run(main)
