"""New labels from 200 sentences, and a new kind of text from none, at the defaults of `train`."""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import orjson
import typer

from benchmarks.accuracy import pipeline_for, unfamiliar_sets
from benchmarks.described import Entities, described_sets
from benchmarks.tables import print_table
from benchmarks.tuning.crossner import LABELS, Task
from benchmarks.tuning.trials import tuned, written
from orthoner._data.corpora.labelled import Span
from orthoner._model.folder import SMALL_MODEL, XL_MODEL
from orthoner._pipeline.pipeline import Pipeline

_TITLES = {"crfsuite": "CRFsuite", "small": "Small", "xl": "XL", "taught": "Small, taught by XL"}
_GENERAL_SENTENCES = {SMALL_MODEL: 1000, XL_MODEL: 60}  # of each file
_METHOD = """\
The first 200 sentences of each CrossNER domain's train and dev parts, with three of its labels, at
the defaults. F1 is on the {part} part, from raw text through the served model. The taught model
also has XL's labels of the domain's other train and dev sentences. General F1 is the mean over the
unfamiliar {part} files: 1,000 sentences of each, and for XL 60. Each figure is one run.
"""

Figures = dict[str, Any]


class Trials:
    """Each trial's figures are kept in `folder`, and not made again."""

    def __init__(self, data: Path, folder: Path, part: str) -> None:
        self._data, self._folder, self._part = data, folder, part
        self._general_sets = cache(lambda: unfamiliar_sets(data, part))

    def on_domain(self, system: str, domain: str) -> Figures:
        return self._kept(f"{system}-{domain}", partial(self._on_domain, system, domain))

    def without_labels(self) -> Figures:
        return self._kept("smartdata", self._without_labels)

    def _on_domain(self, system: str, domain: str) -> Figures:
        task, run = Task.read(self._data, domain, self._part), self._folder / f"{system}-{domain}"
        if system == "crfsuite":
            scored, figures = task.by_crfsuite(run.with_suffix(".model")), {}
        else:
            base, gold = XL_MODEL if system == "xl" else SMALL_MODEL, task.as_set(task.labelled)
            flags = [written(self._folder / f"{domain}.jsonl", "en", gold.texts, gold.spans)]
            if system == "taught":
                self.on_domain("xl", domain)
                text = written(run.with_suffix(".jsonl"), "en", task.as_set(task.others).texts)
                flags += [f"--teacher={self._folder / f'xl-{domain}'}", f"--unlabelled={text}"]
            with tuned(run, *flags, "--from", base) as (pipeline, seconds, printed):
                scored, change = task.by_model(pipeline), self._general_change(pipeline, base)
            [interval] = re.findall(r"Held out.* (\S+-\S+)", printed)
            figures = {"seconds": seconds, "interval": interval, **change}
        by_label = {label: scored.f1(label) for label in task.labels}
        return figures | by_label | {"f1": scored.f1(*task.labels)}

    def _without_labels(self) -> Figures:
        text, scored = (
            next(described_sets(self._data, p, "smartdata")) for p in ("dev", self._part)
        )
        run = self._folder / "smartdata"
        flags = ["--unlabelled", written(run.with_suffix(".jsonl"), text.lang, text.texts)]
        with tuned(run, "--from", SMALL_MODEL, "--teacher", XL_MODEL, *flags) as (pipeline, *_):
            before, after = (scored.scored(e).f1() for e in (pipeline_for(SMALL_MODEL), pipeline))
            change = self._general_change(pipeline, SMALL_MODEL, "smartdata")
        return {"before": before, "after": after, **change}

    def _general_change(self, pipeline: Pipeline, base: str, without: str = "") -> Figures:
        """As it is, and with a new label on a gold name taken for that name's label."""
        sets = [each.sampled(_GENERAL_SENTENCES[base]) for each in self._general_sets()]

        def by_file() -> Figures:
            start = pipeline_for(base)
            return {f"{each.corpus} {each.lang}": each.scored(start).f1() for each in sets}

        before, changes = self._kept(base, by_file), []
        for each in (each for each in sets if each.corpus != without):
            tagged = each.tagged(pipeline)
            relabelled = list(map(_with_old_labels, tagged, each.spans))
            old = before[f"{each.corpus} {each.lang}"]
            changes.append([each.judged(own).f1() - old for own in (tagged, relabelled)])
        return dict(
            zip(("general", "relabelled"), map(fmean, zip(*changes, strict=True)), strict=True)
        )

    def _kept(self, name: str, make: Callable[[], Figures]) -> Figures:
        if not (path := self._folder / f"{name}.json").exists():
            path.write_bytes(orjson.dumps(make()))
        return dict(orjson.loads(path.read_bytes()))


def _with_old_labels(entities: Entities, gold: list[Span]) -> Entities:
    old = {(start, end): label for start, end, label in gold}
    return [
        {**e, "label": old.get((e["start"], e["end"]), "")} if e["label"].islower() else e
        for e in entities
    ]


def _print(found: dict[str, dict[str, Figures]], domains: list[str]) -> None:
    def row(title: str, cell: Callable[[dict[str, Figures]], str], needs: str = "f1") -> list[str]:
        return [title, *(cell(own) if needs in own[domains[0]] else "" for own in found.values())]

    rows = []
    for domain in domains:
        for key in (*LABELS[domain], "f1"):
            title = f"**{domain}**" if key == "f1" else key
            rows.append([title, *(f"{own[domain][key]:.2f}" for own in found.values())])
    rows += [
        row("**Mean of the domains**", lambda o: f"{fmean(e['f1'] for e in o.values()):.3f}"),
        row(
            "Printed intervals", lambda o: ", ".join(e["interval"] for e in o.values()), "interval"
        ),
        row("General F1, the worst change", lambda o: f"{_least(o, 'general'):+.3f}", "general"),
        row(
            "The same, where a new label may stand for an old one",
            lambda o: f"{_least(o, 'relabelled'):+.3f}",
            "general",
        ),
        row("Minutes, the most", lambda o: f"{-_least(o, 'seconds', -1) / 60:.1f}", "seconds"),
    ]
    print_table(["F1", *(_TITLES[system] for system in found)], rows)


def _least(by_domain: dict[str, Figures], key: str, sign: int = 1) -> float:
    return float(min(sign * each[key] for each in by_domain.values()))


def main(
    data: Path,
    folder: Annotated[Path, typer.Option(help="For runs and figures.")] = Path("runs/tuning"),
    part: Annotated[str, typer.Option(help="Choose settings on `dev`.")] = "test",
    system: Annotated[list[str] | None, typer.Option(help="Or `smartdata`.")] = None,
    domain: list[str] | None = None,
) -> None:
    """DATA is the folder of corpora that docs/training.md describes. Run it again to resume."""
    (folder := folder.absolute() / part).mkdir(parents=True, exist_ok=True)
    trials, domains = Trials(data, folder, part), domain or list(LABELS)
    systems = [each for each in _TITLES if not system or each in system]
    if found := {own: {each: trials.on_domain(own, each) for each in domains} for own in systems}:
        print(_METHOD.format(part=part))
        _print(found, domains)
    if not system or "smartdata" in system:
        own = trials.without_labels()
        print(
            f"With no labels, XL's reading of smartdata's dev text takes the small model from "
            f"{own['before']:.3f} to {own['after']:.3f} on its {part} part. General F1 on the "
            f"other files changes by {own['general']:+.3f}."
        )


if __name__ == "__main__":
    typer.run(main)
