"""Looks for crashes in a parser with atheris, and then for input that takes it too long."""

import logging
import os
import random
import re
import resource
import subprocess
import sys
import time
from contextlib import nullcontext
from itertools import count, pairwise
from pathlib import Path
from typing import Annotated

import atheris
import typer

with atheris.instrument_imports(["orthoner"]) if "--guided" in sys.argv else nullcontext():
    from tests.fuzz.targets import TARGETS

SIZES = (8_000, 32_000, 128_000)  # bytes
MOST_GROWTH = 9  # of the time, from size to size. It is 4 if linear, and 16 if quadratic.
NOTICEABLE_SECONDS = 0.02
MOST_MEMORY_KB = 50_000  # for one input
TOKEN = re.compile(rb'"[^"]*"|\[[^][]*]|\{[^{}]*}|<[^<>]*>|[\w-]+')
ODD_VALUES = rb'null true [] {} [[]] [{}] [null] "" "\t" "\ud800" -1 1e400 NaN 9e19'.split()


def main(
    name: Annotated[str, typer.Argument(help=", ".join(TARGETS))],
    seconds: Annotated[int, typer.Option(help="Of CPU, for each search.")] = 30,
    folder: Annotated[Path, typer.Option(help="For inputs and finds.")] = Path("runs/fuzz"),
    guided: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Exits with 1 if it finds anything. Keep each find as a test of its parser."""
    logging.disable()  # Parsers warn of most random input.
    parse, seeds = TARGETS[name]
    inputs = folder / name
    if guided:  # In its own process, as it ends that, and its tracing would distort the times.
        search_for_crashes(parse, seeds, seconds, inputs)
    inputs.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (inputs / f"seed-{number}").write_bytes(seed.encode())
    crashed = subprocess.call([sys.executable, "-m", __package__, *sys.argv[1:], "--guided"])
    samples = [text for each in inputs.iterdir() if (text := each.read_bytes())]
    if fault := costly_input(parse, samples, seconds, folder / f"{name}-repeated"):
        print(fault)
    raise typer.Exit(bool(crashed or fault))


def search_for_crashes(parse, seeds, seconds, inputs):
    tokens = [*TOKEN.findall("".join(seeds).encode()), *ODD_VALUES]
    deadline, tries = time.process_time() + seconds, count()

    def run(data):
        next(tries)
        if time.process_time() > deadline:  # libFuzzer's own limit is by the clock.
            print(f"{next(tries):,} inputs crashed nothing.", flush=True)
            os._exit(0)
        parse(data)

    def mutate(data, most, seed):
        """Half of the time it replaces a whole token, which keeps JSON valid."""
        chance, found = random.Random(seed), list(TOKEN.finditer(data))
        if not found or chance.random() < 0.5:
            return atheris.Mutate(data, most)
        start, end = chance.choice(found).span()
        return (data[:start] + chance.choice(tokens) + data[end:])[:most]

    flags = [f"-artifact_prefix={inputs}-", "-max_len=2000", "-len_control=0", "-verbosity=0"]
    atheris.Setup(["fuzz", str(inputs), *flags, "-timeout=60"], run, custom_mutator=mutate)
    atheris.Fuzz()


def costly_input(parse, samples, seconds, saved):
    """Repeats slices of the samples, since costs that grow too fast do not show on short input."""
    for sample in samples:
        parse(sample)  # Whatever is loaded on first use must not count.
    deadline, tries = time.process_time() + seconds, 0
    while time.process_time() < deadline:
        tries += 1
        sample = random.choice(samples)
        start = random.randrange(len(sample))
        piece = sample[start : start + random.choice([1, 2, 3, 5, 8, 13, 30, 100])]
        end = random.choice([b"", sample[start:]])
        grown = [sample[:start] + piece * (size // len(piece)) + end for size in SIZES]
        saved.write_bytes(grown[-1])  # First, so that it outlasts a crash or a hang.
        told = f"{piece!r}, repeated after {sample[:start]!r} as in {saved},"
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        if all(grows_too_fast(parse, *pair) for pair in pairwise(grown)):
            return f"{told} takes more than linear time."
        if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > memory + MOST_MEMORY_KB:
            return f"{told} takes over {MOST_MEMORY_KB:,} kB."
    print(f"{tries:,} repetitions took linear time.")
    return ""


def grows_too_fast(parse, small, large):
    def cost(data):
        start = time.process_time()
        parse(data)
        return time.process_time() - start

    return (spent := cost(large)) > NOTICEABLE_SECONDS and spent > MOST_GROWTH * cost(small)


if __name__ == "__main__":
    typer.run(main)
