"""Peak memory of `orthoner evaluate` on a long file of gold records."""

import random
import tempfile
from pathlib import Path

import orjson
import typer

from tests.harness.servers import measured


def main(records: int = 1_000_000) -> None:
    """Scores the default model, and then as many published results, joined by id."""
    chance = random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        gold = Path(scratch) / "gold.jsonl"
        with gold.open("wb") as file:
            for index in range(records):
                name = "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=8)).title()
                spans = [
                    {"start": 0, "end": 8, "label": "PER"},
                    {"start": 14, "end": 18, "label": "LOC"},
                ]
                record = {
                    "id": index,
                    "lang": "en",
                    "text": f"{name} left Oslo.",
                    "entities": spans,
                }
                file.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
        for name, flags in (("a model", []), ("published results", ["--published", gold])):
            seconds, megabytes = measured(
                "evaluate", gold, "--report", gold.with_suffix(".html"), *flags
            )
            print(
                f"{records:,} records, {name}: {megabytes:.0f} MB, {seconds:.0f} s of CPU",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
