"""Speed on files. This process and its children are pinned to one core."""

import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import orjson

from benchmarks.peers import spacy_command
from benchmarks.speed.texts import Texts
from benchmarks.tables import print_table
from orthoner._data.sources.file import DocumentFile
from orthoner._data.sources.item import in_batches
from orthoner._messages.documents import Decoder
from orthoner._messages.settings import MessageSettings
from orthoner._ops.outcomes import json_line, tag_items
from orthoner._pipeline.loading import load_pipeline
from orthoner._pipeline.settings import PipelineSettings
from orthoner._transport.settings import SourceSettings
from tests.harness.servers import ORTHONER

_DETECTING = ("--lang-field", "absent")
_TITLES = {"usual": "Paragraphs", "short": "Sentences"}
_SPACY_WORDS = 150_000


class Spacy(NamedTuple):
    batch_size: int
    rates: list[float]


def spacy_speed(texts: Texts, repeats: int) -> Spacy:
    part = texts.start(_SPACY_WORDS)
    found = orjson.loads(subprocess.check_output(spacy_command("speed", part.path, repeats)))
    seconds = enumerate(found["seconds"])
    return Spacy(found["batch_size"], [sum(part.words[n::repeats]) / s for n, s in seconds])


def throughput(sizes: dict[str, Texts], repeats: int) -> tuple[Spacy, float]:
    """Returns spaCy's rates on paragraphs, and the default model's."""
    rows, found = [], {}
    for name, title in _TITLES.items():
        spacy = spacy_speed(sizes[name], repeats)
        given, detected = (tag_rates(sizes[name], flags, repeats) for flags in ((), _DETECTING))
        systems = {
            f"spaCy, batches of {spacy.batch_size}": spacy.rates,
            "`tag`, language given": given,
            "`tag`, language detected": detected,
        }
        peer = median(spacy.rates)
        rows += [[title, system, *_cells(rates, peer)] for system, rates in systems.items()]
        found[name] = spacy, median(given)
    print_table(["Documents", "System", "Words a second", "Spread", "Times spaCy"], rows)
    return found["usual"]


def stages(texts: Texts) -> None:
    """The warm pass reads the same text again, so it is only an upper bound."""
    pipeline, columns = load_pipeline(PipelineSettings(), MessageSettings()), []
    pipeline.process([Decoder().from_value({"text": "Loads the detector."}, 0)])
    for decoder in (Decoder(), Decoder(), Decoder(lang_field="absent")):
        pipeline.statistics.seconds.clear()
        began = time.perf_counter()
        for items in in_batches(DocumentFile(texts.path, SourceSettings(), decoder).items):
            for tagged in tag_items(pipeline, decoder, items):
                json_line(tagged.outcome)
        seconds, whole = dict(pipeline.statistics.seconds), time.perf_counter() - began
        columns.append(seconds | {"reading, writing": whole - sum(seconds.values()), "all": whole})
    rows = [[k, *(f"{1e6 * each[k] / texts.total:.2f}" for each in columns)] for k in columns[0]]
    print_table(["Stage, µs a word", "Cold cache", "Warm cache", "Warm, detected"], rows)


def start_up(texts: Texts, repeats: int) -> None:
    for title, flags in {"given": (), "detected": _DETECTING}.items():
        seconds = _start_up(texts, flags, repeats)
        print(f"`tag` on one document, language {title}: {seconds:.2f} s from start to exit.")


def two_processes(texts: Texts, cores: Sequence[int]) -> None:
    def seconds(used: Sequence[int]) -> float:
        return _wall(*(["taskset", "-c", str(core), *_tag(texts.path)] for core in used))

    gain = 2 * seconds(cores[:1]) / seconds(cores[:2])
    print(f"Two processes do {gain:.2f} times the work of one.\n")


def tag_rates(texts: Texts, flags: Sequence[object], repeats: int) -> list[float]:
    """Each run is a new process, so its cache starts empty. Start-up is left out, as spaCy's is."""
    fixed = _start_up(texts, flags, repeats)
    return [texts.total / (_wall(_tag(texts.path, *flags)) - fixed) for _ in range(repeats)]


def _start_up(texts: Texts, flags: Sequence[object], repeats: int) -> float:
    path = texts.path.with_name("one.jsonl")
    path.write_bytes(orjson.dumps({"text": "It is raining in Lisbon.", "lang": "en"}))
    _wall(_tag(path, *flags))  # A model's first start may build its cache.
    return median(_wall(_tag(path, *flags)) for _ in range(repeats))


def _tag(path: Path, *flags: object) -> list[str]:
    return [*ORTHONER, "tag", str(path), *map(str, flags)]


def _wall(*commands: Sequence[str]) -> float:
    began = time.perf_counter()
    running = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    if statuses := [status for each in running if (status := each.wait())]:
        raise RuntimeError(f"a command ended with status {statuses[0]}")
    return time.perf_counter() - began


def _cells(rates: Sequence[float], peer: float) -> list[str]:
    middle = median(rates)
    return [f"{middle:,.0f}", f"{(max(rates) - min(rates)) / middle:.0%}", f"{middle / peer:.3g}"]
