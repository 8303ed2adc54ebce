"""Documents of real text in nine languages. No sentence is used twice."""

import random
from bisect import bisect
from dataclasses import dataclass
from itertools import accumulate, chain
from pathlib import Path

import orjson

from orthoner._data.corpora.read import read_corpus

# The languages that spaCy's model was trained on.
_LANGUAGES = ("de", "en", "es", "fr", "it", "nl", "pl", "pt", "ru")
_PARAGRAPH_WORDS = 200


@dataclass(frozen=True)
class Texts:
    """JSON Lines. Words are the corpus's tokens, so every system has the same count."""

    path: Path
    words: list[int]

    @property
    def total(self) -> int:
        return sum(self.words)

    def lines(self) -> list[bytes]:
        return self.path.read_bytes().splitlines()

    def start(self, words: int) -> "Texts":
        """The first documents, in a file of their own, for a system that is slow."""
        count = bisect(list(accumulate(self.words)), words)
        path = self.path.with_stem(f"{self.path.stem}-{words}")
        path.write_bytes(b"".join(line + b"\n" for line in self.lines()[:count]))
        return Texts(path, self.words[:count])


def write_texts(data: Path, words: int, folder: Path) -> dict[str, Texts]:
    """The same words as `short` sentences and `usual` paragraphs, with the languages shuffled."""
    sentences = {lang: _sentences(data, lang, words // len(_LANGUAGES)) for lang in _LANGUAGES}
    streams = {lang: tuple(chain(*own)) for lang, own in sentences.items()}
    short = [(lang, tokens) for lang, own in sentences.items() for tokens in own]
    usual = [
        (lang, tokens[start : start + _PARAGRAPH_WORDS])
        for lang, tokens in streams.items()
        for start in range(0, len(tokens), _PARAGRAPH_WORDS)
    ]
    texts = {}
    for name, cuts in {"short": short, "usual": usual}.items():
        random.Random(0).shuffle(cuts)
        documents = (
            {"id": number, "lang": lang, "text": " ".join(tokens)}
            for number, (lang, tokens) in enumerate(cuts)
        )
        path = folder / f"{name}.jsonl"
        path.write_bytes(b"".join(orjson.dumps(each) + b"\n" for each in documents))
        texts[name] = Texts(path, [len(tokens) for _, tokens in cuts])
    return texts


def _sentences(data: Path, lang: str, words: int) -> list[tuple[str, ...]]:
    paths = (data / f"ner/wikineural/{lang}-{part}.tsv.gz" for part in ("test", "dev"))
    every = list(dict.fromkeys(tuple(each.tokens) for path in paths for each in read_corpus(path)))
    return every[: bisect(list(accumulate(map(len, every))), words)]
