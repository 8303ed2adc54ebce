import orjson

from orthoner._cli.shared import AsJson, ModelName
from orthoner._model.evidence import WEAK_F1, Evidence, language_evidence
from orthoner._model.folder import ModelFolder

_LABELS = ("PER", "LOC", "ORG")


def languages(model: ModelName = "", as_json: AsJson = False) -> None:
    """List a model's languages, with the evidence for each.

    F1 is on gold where there is any. Otherwise the figure is agreement with the teacher on held-out
    text, which is not accuracy. --json gives every label and corpus, and the matrices' figures.

    `orthoner languages --json`
    """
    from orthoner._base.terminal import console, show_table

    manifest = ModelFolder.open(model).manifest
    found = language_evidence(manifest)
    if as_json:
        print(orjson.dumps(found).decode())
        return
    rows = list(map(by_label if manifest.measured else _by_corpus, found))
    show_table(f"{len(rows)} languages", list(rows[0]), [list(row.values()) for row in rows])
    if weak := [each["lang"] for each in found if each["weak"]]:
        console.print(f"Weak, under {WEAK_F1}: {', '.join(weak)}")


def by_label(each: Evidence) -> dict[str, str]:
    figures = {"F1": each["overall"]} | {label: each["by_label"].get(label) for label in _LABELS}
    return {
        "Code": " ".join([each["lang"], *each["aliases"]]),
        "Name": each["name"] + " (weak)" * each["weak"],
        "Measured by": each["measured_by"] or each["evidence"],
        **{name: "" if f1 is None else f"{f1:.2f}" for name, f1 in figures.items()},
        "Names": str(each["entities"] or ""),
        "Detected": "yes" if each["detected"] else "no",
    }


def _by_corpus(each: Evidence) -> dict[str, str]:
    return {
        "Code": " ".join([each["lang"], *each["aliases"]]),
        "Name": each["name"],
        "Evidence": each["evidence"],
        "F1": " ".join(f"{f1:.2f}" for f1 in each["f1"].values()),
        "Matrix": each["matrix"],
        "P@1": " / ".join(f"{share:.2f}" for share in each["precision_at_1"].values()),
        "Detected": "yes" if each["detected"] else "no",
    }
