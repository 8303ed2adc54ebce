"""Writes a spaCy model's vectors as a .vec file. Run it with a Python that has spaCy.

    python spacy_vectors.py MODEL/vocab OUT.vec [CORPUS.gz ...]

Each row comes first under its own word. Half a million more words share those rows, and of these
only the ones in the corpora are written.
"""

import gzip
import re
import sys
from pathlib import Path

from spacy.strings import StringStore
from spacy.vectors import Vectors


def main(vocabulary: str, out: str, *corpora: str) -> None:
    strings = StringStore().from_disk(Path(vocabulary) / "strings.json")
    vectors = Vectors(strings=strings).from_disk(Path(vocabulary), exclude=["strings"])
    texts = (gzip.decompress(Path(path).read_bytes()).decode() for path in corpora)
    used = {word for text in texts for word in re.findall(r"\w+|\S", text)}
    own, shared, taken = [], [], set()
    for key, row in vectors.key2row.items():
        word = strings[key]
        if word.split() == [word] and (row not in taken or word in used):
            (shared if row in taken else own).append((word, row))
            taken.add(row)
    numbers = " %.4f" * vectors.shape[1] + "\n"
    with Path(out).open("w", encoding="utf-8") as file:
        file.writelines(
            word + numbers % tuple(vectors.data[row].tolist()) for word, row in own + shared
        )
    print(f"{len(own)} words with a row of their own, and {len(shared)} more")


if __name__ == "__main__":
    main(*sys.argv[1:])
