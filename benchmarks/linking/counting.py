"""Whether `top` gives one row to a name, over the same articles in eight languages."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec

from benchmarks.linking.gold import articles, tagged
from benchmarks.tables import print_table
from orthoner._ops.top.counts import Counts
from orthoner._ops.top.ranking import Ranked, Ranking
from orthoner._ops.top.reading import Counted, Mentioned

LANGUAGES = ("en", "de", "fr", "es", "pl", "tr", "ru", "el")
_LEADING, _ALL = 30, 10**6


def shares_held(results: Sequence[Any], label: str, merges: bool = True) -> dict[str, float]:
    """For each leading English name, its row's documents against eight times its English ones."""
    english = _rows([each for each in results if each["lang"] == "en"], label, merges)[:_LEADING]
    rows, shares = _rows(results, label, merges), {}
    for wanted in english:
        # Its row is the one that has most of its English forms.
        row = max(
            rows, key=lambda r: sum(min(n, r.forms.get(t, 0)) for t, n in wanted.forms.items())
        )
        shares[wanted.name] = row.documents / (len(LANGUAGES) * wanted.documents)
    return shares


def mean_share(shares: dict[str, float]) -> float:
    """Twice too many counts as half too few does."""
    return fmean(min(each, 1 / each) for each in shares.values())


def _rows(results: Sequence[Any], label: str, merges: bool) -> list[Ranked]:
    counts = Counts()
    for each in results:
        counts.add(Counted(msgspec.convert(each["entities"], list[Mentioned]), lang=each["lang"]))
    return Ranking(counts, [label], "documents", merges).report(_ALL, with_forms=True).entities


def print_counting(data: Path) -> None:
    results = tagged([each for each in articles(data, "ntrex") if each["lang"] in LANGUAGES])
    rows = [
        [name, *(f"{mean_share(shares_held(results, label, m)):.0%}" for m in (True, False))]
        for name, label in {"People": "PER", "Organisations": "ORG"}.items()
    ]
    print(
        "`top` over 62 articles of NTREX in eight languages. A leading English name should have\n"
        "one row with eight times its English documents, and too many count as too few do. The\n"
        "rules of merging were written with these articles in view.\n"
    )
    print_table(["The 30 leading", "Documents that the row holds", "With `--no-merge`"], rows)
