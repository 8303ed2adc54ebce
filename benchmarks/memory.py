"""A worker's memory over a long stream whose vocabulary never stops growing. Linux only."""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import orjson
import typer

from tests.harness.servers import ORTHONER, Process, Topics, broker, private_megabytes

_ROUNDS = 10
_ALLOWED_GROWTH = 0.10
_NEW_WORDS = 50  # in each document


def _documents(count: int, chance: random.Random) -> Iterator[bytes]:
    def name() -> str:
        return "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=10)).title()

    for _ in range(count):
        text = " ".join(f"{name()} has moved to {name()}." for _ in range(_NEW_WORDS // 2))
        yield orjson.dumps({"text": text, "lang": chance.choice(["en", "de", "es", "fr"])})


def main(words: int = 10_000_000) -> None:
    """Exits with 1 if the samples, one after each tenth of the new words, are 10% apart."""
    chance, samples = random.Random(0), []
    with tempfile.TemporaryDirectory() as scratch, broker(Path(scratch)) as address:
        topics = Topics.create(address, partitions=4)
        with Process([*ORTHONER, "worker", *topics.flags()], Path(scratch) / "log") as worker:
            for done in range(1, _ROUNDS + 1):
                topics.publish(_documents(words // _NEW_WORDS // _ROUNDS, chance))
                topics.wait_until_committed(worker, seconds=900)
                samples.append(private_megabytes(worker.popen.pid))
                print(f"{done * words // _ROUNDS:>10,} words: {samples[-1]:.0f} MB", flush=True)
    growth = max(samples) / min(samples) - 1
    print(f"Highest over lowest: {growth:+.1%}")
    raise typer.Exit(int(growth > _ALLOWED_GROWTH))


if __name__ == "__main__":
    typer.run(main)
