"""Documents in which people marked the personal data, and the share of it that a system removes."""

import gzip
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

KINDS = ("Names", "Streets", "Ids", "E-mail, phones", "Cards, IBANs, IPs")
OTHER = "Other text lost"
# For each set, a pattern of its makers' kinds for each of KINDS.
SETS = {
    "meddocan": ("NOMBRE_.*", "CALLE", "ID_.*", "CORREO_.*|NUMERO_.*", ""),
    "tab": ("PERSON/(DIRECT|QUASI)", "", "CODE/(DIRECT|QUASI)", "", ""),
    "presidio": (
        "PERSON",
        "STREET_ADDRESS|ZIP_CODE",
        "US_.*",
        "EMAIL_ADDRESS|PHONE_NUMBER",
        "CREDIT_CARD|IBAN_CODE|IP_ADDRESS",
    ),
    "plpii": (
        "PERSON",
        "POSTAL|LOC with a number",
        "DOWOD|DRIVING_LICENSE|NIP|PASSPORT|PESEL|REGON|VEHICLE_PLATE|VIN",
        "EMAIL|PHONE",
        "IBAN|PAYMENT_CARD",
    ),
}
# Some makers put a title or a caption inside a span. It need not go.
_CAPTION = re.compile(r"(?:Mrs?|Ms|Miss|Dr|Sir|Lord|Judge)\.? |[^\d:]{2,24}: ")

Span = tuple[int, int]


class Document(NamedTuple):
    lang: str
    text: str
    wanted: list[tuple[int, int, str]]  # with one of KINDS
    marked: list[Span]  # all that the makers call personal, such as ages and towns too


@dataclass
class Score:
    """`faults` are the spans that stayed and the other text that went, each in its context."""

    hits: Counter[str] = field(default_factory=Counter)
    totals: Counter[str] = field(default_factory=Counter)
    faults: list[tuple[str, str]] = field(default_factory=list)

    def share(self, kind: str) -> float | None:
        return self.hits[kind] / self.totals[kind] if self.totals[kind] else None


def documents(data: Path, name: str, part: str) -> Iterator[Document]:
    """None where the set has no such part."""
    path = data / "redaction-and-linking" / "redaction" / f"{name}-{part}.jsonl.gz"
    for line in gzip.decompress(path.read_bytes()).splitlines() if path.exists() else ():
        row, wanted, marked = orjson.loads(line), [], []
        for span in (each for each in row["spans"] if not each["kind"].endswith("NO_MASK")):
            start, end, theirs = span["start"], span["end"], span["kind"]
            marked.append((start, end))
            if theirs == "LOC" and re.search(r"\d", row["text"][start:end]):
                theirs = "LOC with a number"
            caption = _CAPTION.match(row["text"], start, end)
            wanted += (
                (caption.end() if caption else start, end, kind)
                for kind, pattern in zip(KINDS, SETS[name], strict=True)
                if re.fullmatch(pattern, theirs)
            )
        yield Document(row["lang"], row["text"], wanted, marked)


def scored(every: Sequence[Document], removed: Sequence[Sequence[Span]]) -> Score:
    """Only letters and digits count. A span counts as removed when all of those are."""
    score = Score()
    for (_, text, wanted, marked), spans in zip(every, removed, strict=True):
        counts = np.fromiter(map(str.isalnum, text), bool, len(text))
        is_gone, is_other = _covered(spans, len(text)), counts & ~_covered(marked, len(text))
        for start, end, kind in wanted:
            score.totals[kind] += 1
            if (is_gone | ~counts)[start:end].all():
                score.hits[kind] += 1
            else:
                score.faults.append((kind, _in_context(text, start, end)))
        score.totals[OTHER] += int(is_other.sum())
        score.hits[OTHER] += int((is_other & is_gone).sum())
        score.faults += ((OTHER, _in_context(text, a, b)) for a, b in spans if is_other[a:b].any())
    return score


def _covered(spans: Sequence[Span], size: int) -> np.ndarray:
    is_covered = np.zeros(size, bool)
    for start, end in spans:
        is_covered[start:end] = True
    return is_covered


def _in_context(text: str, start: int, end: int) -> str:
    return f"{text[max(start - 30, 0) : start]}«{text[start:end]}»{text[end : end + 20]}"
