"""What `--link` and a large list cost. Each figure is of a new process."""

import os
import random
import string
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import psutil

import orthoner
from benchmarks.linking.gold import articles
from benchmarks.tables import print_table

_NAMES, _BATCH = 2_000_000, 100


def _opening_and_memory(documents: list[Any], settings: dict[str, Any]) -> tuple[float, float]:
    """CPU seconds, and megabytes without what is mapped from files."""
    began = time.process_time()
    tagger = orthoner.load(**settings)
    opening = time.process_time() - began
    for first in range(0, len(documents), _BATCH):
        tagger.tag(documents[first : first + _BATCH])
    memory = psutil.Process().memory_info()
    return opening, (memory.rss - memory.shared) / 1e6


def _speed(documents: list[Any], settings: dict[str, Any]) -> float:
    """As a share of the plain speed. The two take turns, so that a busy machine slows both."""
    spent = dict.fromkeys([orthoner.load(), orthoner.load(**settings)], 0.0)
    for number, first in enumerate(range(0, len(documents), _BATCH)):
        for tagger in reversed(spent) if number % 2 else list(spent):
            began = time.process_time()
            tagger.tag(documents[first : first + _BATCH])
            spent[tagger] += time.process_time() - began
    plain, own = spent.values()
    return plain / own


def _in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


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
        kinds = {"`--link`": {}, f"`--link` and {_NAMES:,} names": {"names": names}}
        plain = _in_new_process(_opening_and_memory, documents, {})[1]
        rows = []
        for name, more in kinds.items():
            settings = {"link": True, **more}
            first = _in_new_process(_opening_and_memory, [], settings)[0]
            later, memory = _in_new_process(_opening_and_memory, documents, settings)
            speed = _in_new_process(_speed, documents, settings)
            rows.append(
                [name, f"{speed:.0%}", f"{memory - plain:.0f}", f"{first:.1f}", f"{later:.1f}"]
            )
    print("Costs against plain tagging, in CPU time, over one pass of all those articles.\n")
    print_table(["", "Speed", "More private memory, MB", "First start, s", "Later, s"], rows)
