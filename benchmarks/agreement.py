"""Agreement with the teacher on the text that the distilling recipe holds out."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.described import LABELS, DescribedSet
from orthoner._data.corpora.labelled import Span
from orthoner_train.alignment.dictionaries import files_by_language
from orthoner_train.data import text
from orthoner_train.recipe_file import read_recipe

RECIPE = Path(__file__).parent.parent / "train" / "recipes" / "distilled.toml"


def held_out_sets(data: Path) -> Iterator[DescribedSet]:
    [entry] = [each for each in read_recipe(RECIPE).text if each.held_out]
    for lang, path in files_by_language(entry.path, data, ()).items():
        _, lines = text.split_off(text.text_lines(path, lang, entry), entry)
        cells = ([span.split(":") for span in line.spans.split()] for line in lines)
        spans = [[Span(int(a), int(b), label) for a, b, label, _ in own] for own in cells]
        yield DescribedSet("text", lang, "", LABELS, [line.sentence for line in lines], spans)
