"""CPU time and peak memory of `orthoner tag` on one document, as it grows."""

import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import orjson

from tests.harness.servers import measured

_SIZES = {"100 KB": 100_000, "1 MB": 1_000_000, "10 MB": 10_000_000}
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


def _characters(first: int, last: int) -> Callable[[random.Random], str]:
    return lambda chance: "".join(map(chr, chance.choices(range(first, last + 1), k=100)))


def _prose(chance: random.Random) -> str:
    name = "".join(chance.choices(_LETTERS, k=6)).title()
    return f"On Monday {name} took the morning train from Lisbon to Porto. "


_SHAPES = {
    "prose": _prose,
    "letters, no spaces": _characters(ord("a"), ord("z")),
    "Han, no spaces": _characters(0x4E00, 0x5E00),
    "Thai, no spaces": _characters(0x0E01, 0x0E2E),
    "combining marks only": _characters(0x0300, 0x036F),
}


def _text(unit: Callable[[random.Random], str], size: int) -> str:
    chance = random.Random(0)
    return "".join(unit(chance) for _ in range(size // len(unit(chance).encode())))


def _measure(text: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "document.jsonl"
        path.write_bytes(orjson.dumps({"text": text, "lang": "en"}))
        return measured("tag", path)


def main() -> None:
    print("An empty text: {:.1f} s, {:.0f} MB\n".format(*_measure("")))
    print(f"| Text | {' | '.join(_SIZES)} |\n|---|---|---|---|")
    for name, unit in _SHAPES.items():
        cells = ("{:.1f} s, {:.0f} MB".format(*_measure(_text(unit, n))) for n in _SIZES.values())
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
