"""Prints the share of gold spans that `--redact personal` wholly removes, beside Presidio's."""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import mean

import orjson
import typer

import orthoner
from benchmarks.redaction.gold import KINDS, OTHER, SETS, Document, Span, documents, scored
from benchmarks.tables import print_table

_COLUMNS = (*KINDS, OTHER)
_PRESIDIO = Path(__file__).parents[1] / "peers" / "run_presidio.py"
_METHOD = """\
The share of gold spans of which `--redact personal` leaves no letter or digit, on the {part} parts
of four sets: clinical cases (MEDDOCAN, es), court cases (TAB, en), generated sentences
(presidio-research, en) and generated forms (pl-pii-bench, pl). The last two have no other part,
and the rules were written with them in view. Other text is what the makers did not mark.
Presidio runs with spaCy's `en_core_web_lg`, `es_core_news_md` and `pl_core_news_md`, and is asked
for all its kinds but dates, ages, nationalities, organisations and URLs.
"""

System = Callable[[Sequence[Document]], list[list[Span]]]


def _ours(tagger: orthoner.Tagger, every: Sequence[Document]) -> list[list[Span]]:
    results = tagger.tag([{"text": each.text, "lang": each.lang} for each in every])
    return [
        [(e["start"], e["end"]) for e in result["entities"] if e["text"] == f"[{e['label']}]"]
        for result in results
    ]


def _presidio(python: Path, every: Sequence[Document]) -> list[list[Span]]:
    job = orjson.dumps([[each.lang, each.text] for each in every])
    return orjson.loads(subprocess.check_output([python, _PRESIDIO], input=job))


def _rows(
    name: str, system: System, sets: dict[str, list[Document]], faults: str
) -> Iterator[list[str]]:
    removed = iter(system([each for own in sets.values() for each in own]))
    scores = {key: scored(own, [next(removed) for _ in own]) for key, own in sets.items()}
    for key, score in scores.items():
        for kind, context in score.faults:
            if faults and kind.lower().startswith(faults.lower()):
                print(key, repr(context))
    table = {key: list(map(score.share, _COLUMNS)) for key, score in scores.items()}
    columns = ([each for each in own if each is not None] for own in zip(*table.values()))  # noqa: B905
    table["**mean**"] = [mean(own) if own else None for own in columns]
    for key, shares in table.items():
        yield [f"{name}, {key}", *("" if each is None else f"{each:.1%}" for each in shares)]


def main(
    data: Path = typer.Argument(Path("../shared/data")),  # noqa: B008
    part: str = "dev",
    only: list[str] | None = None,
    limit: int = 0,
    faults: str = "",
    model: str = "",
    presidio: Path | None = None,
) -> None:
    """DATA is the folder of corpora. Develop on `--part train`, and `--only` some sets.

    `--limit` takes the first documents of each. `--faults names` lists what stays of a kind, and
    `--faults other` what is lost. `--presidio` names a Python that has it: see `make peers`.
    """
    sets = {name: list(documents(data, name, part))[: limit or None] for name in only or SETS}
    if not (sets := {name: own for name, own in sets.items() if own}):
        raise typer.BadParameter(f"{data} has no {part} part of these sets.")
    with orthoner.load(model, redact="personal") as tagger:
        rows = list(_rows("orthoner", partial(_ours, tagger), sets, faults))
    if presidio:
        rows += _rows("Presidio", partial(_presidio, presidio), sets, "")
    print(_METHOD.format(part=part))
    print_table(["System and set", *_COLUMNS], rows)


if __name__ == "__main__":
    typer.run(main)
