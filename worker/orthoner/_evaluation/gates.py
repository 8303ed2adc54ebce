"""Limits that a model must keep to, for a job that should fail when it does not."""

from collections.abc import Iterator, Mapping
from typing import Literal, TypedDict

from orthoner._evaluation.scopes import OVERALL, Scope, ScopedScores

EACH_LABEL, EACH_LANGUAGE = "each-label", "each-language"
_ROUNDING = 1e-9
_LISTED_NAMES = 20

Limits = Mapping[str, float]  # by the name that the user gave
Measure = Literal["f1", "drop", "changed"]


class Gate(TypedDict):
    """One that has nothing to measure has no value, and fails."""

    measure: Measure
    scope: str
    limit: float
    value: float | None
    passed: bool
    detail: str


def floors(limits: Limits, scores: ScopedScores) -> Iterator[Gate]:
    for name, scope, limit in _resolved(limits, scores):
        if scope is None:
            yield _unmeasured("f1", name, limit, scores, "the gold")
            continue
        f1 = scores[scope].f1
        passed = f1 >= limit - _ROUNDING
        detail = f"{_subject(scope)} is {f1:.4f}, {'not under' if passed else 'under'} {limit}."
        yield Gate(measure="f1", scope=name, limit=limit, value=f1, passed=passed, detail=detail)


def drops(limits: Limits, before: ScopedScores, after: ScopedScores) -> Iterator[Gate]:
    """What was scored before and is not now has dropped to 0."""
    for name, scope, limit in _resolved(limits, before):
        if scope is None:
            yield _unmeasured("drop", name, limit, before, "the baseline")
            continue
        old, new = before[scope].f1, after[scope].f1 if scope in after else 0.0
        passed = old - new <= limit + _ROUNDING
        course = f"to {new:.4f}" if scope in after else "to not being scored"
        detail = f"{_subject(scope)} went from {old:.4f} {course}, and may drop by {limit}."
        yield Gate(
            measure="drop", scope=name, limit=limit, value=old - new, passed=passed, detail=detail
        )


def changed(limit: float, documents: int, identical: int) -> Gate:
    share = (documents - identical) / documents
    return Gate(
        measure="changed",
        scope=OVERALL.name,
        limit=limit,
        value=share,
        passed=share <= limit + _ROUNDING,
        detail=f"{documents - identical:,} of {documents:,} documents changed ({share:.2%}), "
        f"and {limit:.2%} may.",
    )


def _resolved(limits: Limits, scores: ScopedScores) -> Iterator[tuple[str, Scope | None, float]]:
    """A label or language with a limit of its own is not held to that of `each-`."""
    own = {name: _named(name, scores) for name in limits}
    for name, limit in limits.items():
        if name not in (EACH_LABEL, EACH_LANGUAGE):
            yield name, own[name], limit
            continue
        of_kind = [s for s in scores if _kind(s) == name]
        named = [s for s in of_kind if s in own.values()]
        rest = [s for s in of_kind if s not in named and not scores[s].too_few]
        yield from ((scope.name, scope, limit) for scope in rest)
        if not (named or rest):
            yield name, None, limit


def _kind(scope: Scope) -> str | None:
    if bool(scope.lang) == bool(scope.label):
        return None
    return EACH_LANGUAGE if scope.lang else EACH_LABEL


def _named(name: str, scores: ScopedScores) -> Scope | None:
    """Case only matters where it decides, as between the label ID and the language id."""
    alike = [scope for scope in scores if scope.name.casefold() == name.casefold()]
    return min(alike, key=lambda scope: scope.name != name, default=None)


def _unmeasured(
    measure: Measure, name: str, limit: float, scores: ScopedScores, holder: str
) -> Gate:
    if name in (EACH_LABEL, EACH_LANGUAGE):
        kind = name.removeprefix("each-")
        detail = f"no {kind} has enough entities in {holder} for {name}. Name one, or add gold."
    else:
        known = ", ".join([scope.name for scope in scores if _kind(scope)][:_LISTED_NAMES])
        detail = f"{holder} has no scored entities for {name}. It has them for {known}."
    return Gate(measure=measure, scope=name, limit=limit, value=None, passed=False, detail=detail)


def _subject(scope: Scope) -> str:
    return "the entity F1" if scope == OVERALL else f"the F1 of {scope.name}"
