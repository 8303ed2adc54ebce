"""The private memory that importing a large .vec file takes. Needs Linux, and 7 GB of disk."""

import random
import tempfile
import time
from pathlib import Path

import typer

from tests.harness.servers import ORTHONER, Process, private_megabytes


def _write(path: Path, words: int, dimension: int) -> None:
    chance = random.Random(0)
    rows = [" ".join(f"{chance.gauss(0, 0.3):.4f}" for _ in range(dimension)) for _ in range(1000)]
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{words} {dimension}\n")
        file.writelines(f"wört{number} {chance.choice(rows)} \n" for number in range(words))


def main(words: int = 2_000_000, dimension: int = 300) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path, peak = Path(scratch) / "large.vec", 0.0
        _write(path, words, dimension)
        began, command = time.perf_counter(), [*ORTHONER, "vectors", "import", path]
        with Process(command, Path(scratch) / "log", {"ORTHONER_CACHE": scratch}) as importing:
            while importing.popen.poll() is None:
                peak = max(peak, private_megabytes(importing.popen.pid))
                time.sleep(0.02)
        if importing.popen.returncode:
            raise RuntimeError(f"the import failed: {importing}")
        print(f"{words:,} words: {time.perf_counter() - began:.0f} s, at most {peak:.0f} MB.")


if __name__ == "__main__":
    typer.run(main)
