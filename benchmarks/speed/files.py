"""Speed on files. This process and its children are pinned to one core."""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from statistics import median
from typing import NamedTuple

import orjson

from benchmarks.peers import spacy_command
from benchmarks.speed.texts import Texts
from benchmarks.tables import print_table
from orthoner._base.kernels.library import RUNNABLE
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
_TITLES = {"usual": "Paragraphs, language given", "short": "Sentences, language detected"}
_PEER = "spaCy `xx_ent_wiki_sm`"
_SPACY_WORDS = 50_000
# The command as on a processor without AVX-512: our kernels, NumPy's and those of its BLAS.
_WITH_AVX2 = (
    *("env", "NPY_DISABLE_CPU_FEATURES=X86_V4 AVX512_ICL", "OPENBLAS_CORETYPE=Haswell"),
    *(sys.executable, "-c"),
    "from orthoner._base.kernels.library import RUNNABLE as builds; del builds[:-2];"
    "from orthoner._cli.app import main; main()",
)


class Spacy(NamedTuple):
    batch_size: int
    rates: list[float]


def spacy_speed(texts: Texts) -> Spacy:
    part = texts.start(_SPACY_WORDS)
    found = orjson.loads(subprocess.check_output(spacy_command("speed", part.path)))
    return Spacy(found["batch_size"], [part.total / found["seconds"]])


def throughput(sizes: dict[str, Texts], repeats: int) -> tuple[Spacy, float]:
    """Returns spaCy's rates on paragraphs, and the default model's.

    The systems take turns, as a shared machine's speed wanders.
    """
    rates: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    spacy: dict[str, Spacy] = {}
    for name, _ in product(_TITLES, range(repeats)):
        texts, peer = sizes[name], spacy_speed(sizes[name])
        rates[_PEER][name] += peer.rates
        spacy[name] = peer._replace(rates=rates[_PEER][name])
        flags = _DETECTING if name == "short" else ()
        rates["`tag`"][name] += tag_rates(texts, flags, 1)
        if len(RUNNABLE) > 2:
            rates["`tag` with AVX2 alone"][name] += tag_rates(texts, flags, 1, _WITH_AVX2)
    rows = [
        [system, *(_cell(own[name], median(spacy[name].rates)) for name in _TITLES)]
        for system, own in rates.items()
    ]
    print(
        f"{sizes['usual'].total:,} words of WikiNEuRal in spaCy's nine languages, from text to "
        f"JSON on one pinned core, with the {RUNNABLE[0].name} kernels. `tag` starts with an empty "
        f"word cache, and start-up is left out. A figure is the median of {repeats} runs, then "
        "their spread, and the times spaCy's speed.\n"
    )
    print_table(["Words a second", *_TITLES.values()], rows)
    return spacy["usual"], median(rates["`tag`"]["usual"])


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


def tag_rates(
    texts: Texts, flags: Sequence[object], repeats: int, program: Sequence[str] = ORTHONER
) -> list[float]:
    """Each run is a new process, so its cache starts empty. Start-up is left out, as spaCy's is."""
    fixed, command = _start_up(texts, flags, repeats, program), _tag(texts.path, flags, program)
    return [texts.total / (_wall(command) - fixed) for _ in range(repeats)]


def _start_up(
    texts: Texts, flags: Sequence[object], repeats: int, program: Sequence[str] = ORTHONER
) -> float:
    path = texts.path.with_name("one.jsonl")
    path.write_bytes(orjson.dumps({"text": "It is raining in Lisbon.", "lang": "en"}))
    _wall(command := _tag(path, flags, program))  # A model's first start may build its cache.
    return median(_wall(command) for _ in range(repeats))


def _tag(path: Path, flags: Sequence[object] = (), program: Sequence[str] = ORTHONER) -> list[str]:
    return [*program, "tag", str(path), *map(str, flags)]


def _wall(*commands: Sequence[str]) -> float:
    began = time.perf_counter()
    running = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    if statuses := [status for each in running if (status := each.wait())]:
        raise RuntimeError(f"a command ended with status {statuses[0]}")
    return time.perf_counter() - began


def _cell(rates: Sequence[float], peer: float) -> str:
    middle = median(rates)
    spread = (max(rates) - min(rates)) / middle
    return f"{round(middle, -2):,.0f}, {spread:.0%}, **{middle / peer:.1f}**"
