"""What a trained model's manifest says of it: its calibration, and its F1 in each language."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from statistics import fmean

from msgspec.structs import replace

from orthoner._model.manifest import Language, Manifest, Measured
from orthoner_train import calibration, scoring
from orthoner_train.data.datasets import AGREEMENT, GOLD, Dataset
from orthoner_train.scoring import Prediction

Results = Sequence[tuple[Dataset, list[Prediction]]]

_MOST_FILES_SHOWN = 5  # of a group


def with_results(manifest: Manifest, trained: Iterable[Dataset], results: Results) -> Manifest:
    """Scores are calibrated on the dev parts of the corpora that may be trained on."""
    best, main = _best_evidence(results), scoring.main_labels(manifest.labels)
    seen = {(e.shard.lang, "teacher" if e.origin.use == "text" else "labels") for e in trained}
    languages = manifest.languages
    if not manifest.tables:  # It reads any language, so it lists those that it has evidence on.
        unaligned = Language(table="", table_fingerprint="", matrix="identity")
        languages = dict.fromkeys(sorted({*best, *(lang for lang, _ in seen)}), unaligned)
    return replace(
        manifest,
        languages={
            lang: replace(
                entry,
                trained_on=sorted({*entry.trained_on, *(k for own, k in seen if own == lang)}),
                measured_f1={
                    dataset.origin.name: scoring.f1(made, main)
                    for dataset, made in best.get(lang, [])
                    if dataset.group != AGREEMENT
                },
            )
            for lang, entry in languages.items()
        },
        measured={lang: _measured(own, manifest.labels) for lang, own in best.items()},
        calibration=calibration.fitted(
            scoring.verdicts(made)
            for dataset, made in results
            if (dataset.use, dataset.group) == ("dev", GOLD)
        ),
    )


def summary(results: Results, labels: Sequence[str]) -> dict[str, float]:
    """F1 over the labels that a file marks: by file, or the mean of a large group of them."""
    groups: dict[str, dict[str, float]] = defaultdict(dict)
    for dataset, made in results:
        use, name = dataset.use, dataset.origin.name
        groups[f"{dataset.group}, {use}"][f"{name}, {use}"] = scoring.f1(made, labels)
    figures: dict[str, float] = {}
    for group, files in groups.items():
        mean = {f"{len(files)} files of {group}": round(fmean(files.values()), 4)}
        figures |= files if len(files) <= _MOST_FILES_SHOWN else mean
    return figures


def _measured(results: Results, labels: Sequence[str]) -> Measured:
    counts = scoring.counted(chain.from_iterable(made for _, made in results))
    main = counts.figures(scoring.main_labels(labels))
    return Measured(
        against="teacher" if results[0][0].group == AGREEMENT else "gold",
        f1=round(main["f1"], 3),
        by_label={x: round(counts.figures([x])["f1"], 3) for x in labels if counts.gold[x]},
        entities=main["support"],
    )


def _best_evidence(results: Results) -> dict[str, Results]:
    """A language's test parts, or else its dev parts, or else the teacher's labels."""
    ranked: dict[str, dict[tuple[bool, bool], list[tuple[Dataset, list[Prediction]]]]]
    ranked = defaultdict(lambda: defaultdict(list))
    for dataset, made in results:
        rank = (dataset.group != AGREEMENT, dataset.use == "test")
        ranked[dataset.shard.lang][rank].append((dataset, made))
    return {lang: own[max(own)] for lang, own in sorted(ranked.items())}
