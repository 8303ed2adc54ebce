"""Builds the table of common words that are seldom people's names.

    python scripts/build_common_words.py ../shared/data/text

The folder has a file LANG.tsv.xz of `source<TAB>sentence` for each language. The default model
labels the text, which takes about four minutes for 30 million words.
"""

import lzma
import sys
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

import orthoner
from orthoner._annotators.redaction.words import COMMON_WORDS, checksum
from orthoner._text.tokens import tokenize

Counts = tuple[Counter[str], Counter[str]]  # of each word: in all, and in people's names

_BATCH = 2000  # sentences
_COMMON = 5  # occurrences
_SELDOM, _OFTEN = 0.1, 0.4  # of them in a name


def counted(tagger: orthoner.Tagger, path: Path, lang: str) -> Counts:
    every: Counter[str] = Counter()
    in_names: Counter[str] = Counter()
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        while texts := [line.partition("\t")[2].strip() for line in islice(lines, _BATCH)]:
            results = tagger.tag([{"text": text, "lang": lang} for text in texts])
            names = (entity["text"] for result in results for entity in result["entities"])
            every.update(tokenize(" ".join(texts)).words)
            in_names.update(tokenize(" ".join(names)).words)
    return every, in_names


def entries(every: Counter[str], in_names: Counter[str]) -> set[str]:
    """The common words in lower case, and those of them that a capital makes a name: Mark."""
    names = {
        word for word, count in in_names.items() if word.istitle() and count >= _OFTEN * every[word]
    }
    totals: Counter[str] = Counter()
    named: Counter[str] = Counter()
    for word in every.keys() - names:
        totals[word.lower()] += every[word]
        named[word.lower()] += in_names[word]
    common = {
        word
        for word, count in totals.items()
        if word[0].isalpha() and count >= _COMMON and named[word] < _SELDOM * count
    }
    return common | {name for name in names if name.lower() in common and in_names[name] > 1}


if __name__ == "__main__":
    table = set()
    with orthoner.load(keep_labels="PER", consistency=False) as tagger:
        for path in sorted(Path(sys.argv[1]).glob("*.tsv.xz")):
            lang = path.name.partition(".")[0]
            table |= {checksum(word, lang) for word in entries(*counted(tagger, path, lang))}
    np.save(COMMON_WORDS, np.array(sorted(table), "<u4"))
