"""A report's F1 overall and for each label and language, from this run or from a stored one."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from orthoner._base.errors import SetupError
from orthoner._base.files import read_text
from orthoner._base.structs import check_format
from orthoner._evaluation.figures import MIN_ENTITIES
from orthoner._evaluation.report import REPORT_SCHEMA, Report

_MAX_BASELINE_BYTES = 64 << 20


class Scope(NamedTuple):
    """An empty part stands for all."""

    lang: str = ""
    label: str = ""

    @property
    def name(self) -> str:
        return "/".join(filter(None, self)) or "overall"


OVERALL = Scope()


class Score(msgspec.Struct):
    f1: float
    support: int
    thin: bool = msgspec.field(default=False, name="too_few")  # The first reports lack it.

    @property
    def too_few(self) -> bool:
        return self.thin or self.support < MIN_ENTITIES


ScopedScores = dict[Scope, Score]


class _Entity(msgspec.Struct):
    micro: Score
    labels: dict[str, Score]


class _Language(msgspec.Struct):
    entity: _Entity


class _Versioned(msgspec.Struct):
    schema: int


class ScoredRun(msgspec.Struct):
    """As much of a report as gates need."""

    model: str
    mode: str
    documents: int
    entity: _Entity
    languages: dict[str, _Language]

    @classmethod
    def of(cls, report: Report) -> "ScoredRun":
        return msgspec.convert(report, cls)

    def scores(self) -> ScopedScores:
        """Without gold entities there is no score."""
        parts = {"": self.entity} | {lang: each.entity for lang, each in self.languages.items()}
        return {
            Scope(lang, label): score
            for lang, entity in parts.items()
            for label, score in ({"": entity.micro} | entity.labels).items()
            if score.support
        }

    def basis(self) -> str:
        """Two runs that differ in this are not scores of the same thing."""
        entities = self.entity.micro.support
        return f"{entities:,} gold entities in {self.documents:,} documents, in {self.mode} mode"


def read_baseline(path: Path) -> ScoredRun:
    remedy = "Give a file that holds what `orthoner evaluate --json` printed."
    if path.is_file() and path.stat().st_size > _MAX_BASELINE_BYTES:
        raise SetupError(f"{path} is over {_MAX_BASELINE_BYTES >> 20} MiB. {remedy}")
    text = read_text(path)
    try:
        check_format(msgspec.json.decode(text, type=_Versioned).schema, REPORT_SCHEMA, path)
        return msgspec.json.decode(text, type=ScoredRun)
    except (msgspec.DecodeError, RecursionError) as error:
        raise SetupError(f"{path} is not an evaluation's report: {error}. {remedy}") from error
