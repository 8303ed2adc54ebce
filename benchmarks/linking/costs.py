"""What `--link` and a large list cost. Each figure is of a new process, with the cache filled."""

import os
import random
import string
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import psutil

import orthoner
from benchmarks.linking.gold import articles
from benchmarks.tables import print_table

_NAMES, _RUNS = 2_000_000, 3


class _Cost(NamedTuple):
    opening: float  # CPU seconds
    tagging: float
    megabytes: float  # private, so without what is mapped from files


def _cost(documents: list[Any], settings: dict[str, Any]) -> _Cost:
    began = time.process_time()
    tagger = orthoner.load(**settings)
    opened = time.process_time()
    for first in range(0, len(documents), 100):
        tagger.tag(documents[first : first + 100])
    memory = psutil.Process().memory_info()
    return _Cost(opened - began, time.process_time() - opened, (memory.rss - memory.shared) / 1e6)


def _in_new_process(documents: list[Any], **settings: Any) -> _Cost:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_cost, documents, settings).result()


def _write_names(path: Path) -> None:
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=7)).title() for _ in range(200_000)]
    with path.open("w") as file:
        file.write("name,label,id\n")
        for number in range(_NAMES):
            file.write(f"{chance.choice(words)} {chance.choice(words)},PER,p:{number}\n")


def print_costs(data: Path) -> None:
    news = (each for name in ("lgl", "geovirus", "ntrex") for each in articles(data, name))
    documents = [{"text": each["text"], "lang": each["lang"]} for each in news]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ORTHONER_CACHE"] = scratch
        _write_names(names := Path(scratch) / "names.csv")
        kinds: dict[str, dict[str, Any]] = {
            "Plain": {},
            "`--link`": {"link": True},
            f"`--link` and {_NAMES:,} names": {"link": True, "names": names},
        }
        firsts = {name: _in_new_process([], **own).opening for name, own in kinds.items()}
        runs = [[_in_new_process(documents, **own) for own in kinds.values()] for _ in range(_RUNS)]
    best = [_Cost(*map(min, zip(*own, strict=True))) for own in zip(*runs, strict=True)]
    rows = [
        [
            name,
            f"{best[0].tagging / cost.tagging:.0%}",
            f"{cost.megabytes - best[0].megabytes:.0f}",
            f"{firsts[name]:.1f}",
            f"{cost.opening:.1f}",
        ]
        for name, cost in zip(kinds, best, strict=True)
    ]
    print(f"Costs over all those articles, in CPU time, the best of {_RUNS} runs.\n")
    print_table(["", "Speed", "More private memory, MB", "First start, s", "Later, s"], rows)
