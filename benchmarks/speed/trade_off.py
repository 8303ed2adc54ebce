"""Speed against accuracy, for each of our models, spaCy and a transformer."""

import subprocess
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import orjson
from matplotlib.figure import Figure

from benchmarks.accuracy import pipeline_for
from benchmarks.described import DescribedSet, Entities, described_sets
from benchmarks.peers import bert, spacy_command
from benchmarks.speed.files import tag_rates
from benchmarks.speed.texts import Texts
from benchmarks.tables import print_table
from orthoner._model.folder import LARGE_MODEL, SMALL_MODEL, XL_MODEL

_OTHER_CORPORA = ("smartdata", "fenec", "kpwr", "nerel")  # unseen, and in spaCy's languages
_SENTENCES = 500  # of each file. The transformers take minutes even so.
_SLOW_WORDS = 10_000  # on which a transformer is timed
_MILLION_AN_HOUR = 1e6 * 200 / 3600  # in words a second
_OURS: dict[str, dict[str, str]] = {
    SMALL_MODEL: {},
    LARGE_MODEL: {"model": LARGE_MODEL},
    "The cascade with XL": {"second_model": XL_MODEL},
    XL_MODEL: {"model": XL_MODEL},
}


class Point(NamedTuple):
    rate: float  # words a second
    english: float  # F1
    others: float | None


def trade_off(data: Path, texts: Texts, spacy_rate: float, small_rate: float, plot: Path) -> None:
    news, *others = (
        each.sampled(_SENTENCES)
        for corpus in ("worldwide", *_OTHER_CORPORA)
        for each in described_sets(data, corpus=corpus)
    )

    def point(rate: float, tagged: Callable[[DescribedSet], list[Entities]]) -> Point:
        english, *rest = (each.judged(tagged(each)).f1() for each in (news, *others))
        return Point(rate, english, fmean(rest))

    points = {}
    for name, own in _OURS.items():
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in own.items()]
        timed = texts.start(_SLOW_WORDS) if XL_MODEL in own.values() else texts
        rate = tag_rates(timed, flags, 1)[0] if own else small_rate
        pipeline = pipeline_for(**{"model": ""} | own)
        points[name] = point(rate, partial(DescribedSet.tagged, pipeline=pipeline))
    points["spaCy xx_ent_wiki_sm"] = point(spacy_rate, _by_spacy)
    points[bert.NAME] = _bert_point(news)
    print(
        f"F1 is on at most {_SENTENCES} sentences of corpora that no system was trained on: "
        "English news, and the mean of German, French, Polish and Russian. `Cores` tag a million "
        "paragraphs an hour.\n"
    )
    print_table(
        ["System", "Words a second", "Times spaCy", "Cores", "English news", "Four others"],
        [[name, *_cells(each, spacy_rate)] for name, each in points.items()],
    )
    _draw(points, plot)
    print(f"![Entity F1 against words a second](images/{plot.name})\n")


def _by_spacy(described: DescribedSet) -> list[Entities]:
    printed = subprocess.check_output(spacy_command("tag"), input=orjson.dumps(described.texts))
    return list(orjson.loads(printed))


def _bert_point(news: DescribedSet) -> Point:
    tagger = bert.Bert()
    began = time.perf_counter()
    tagged = tagger.tagged(news.texts)
    rate = sum(len(text.split()) for text in news.texts) / (time.perf_counter() - began)
    return Point(rate, news.judged(tagged).f1(), None)


def _cells(point: Point, peer: float) -> Sequence[str]:
    rate, *scores = point
    speeds = [f"{rate:,.0f}", f"{rate / peer:.3g}", f"{_MILLION_AN_HOUR / rate:.3g}"]
    return [*speeds, *("" if f1 is None else f"{f1:.3f}" for f1 in scores)]


def _draw(points: dict[str, Point], path: Path) -> None:
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = figure.subplots()
    for number, (name, (rate, english, others)) in enumerate(points.items()):
        axes.plot(rate, english, "o", color=f"C{number}", markersize=9, label=name)
        if others is not None:
            axes.plot(rate, others, "D", color=f"C{number}", markersize=8, fillstyle="none")
    axes.set(xscale="log", xlabel="Words a second on one core", ylabel="Entity F1")
    axes.set_title("Dots: English news. Diamonds: German, French, Polish and Russian.", size=10)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center")
    figure.savefig(path, dpi=80)
