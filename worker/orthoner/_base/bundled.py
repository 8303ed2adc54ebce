"""Files from the repository that the wheel carries inside the package."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def bundled(relative: str) -> Path:
    """`relative` is the file's path in the repository."""
    checkout = _PACKAGE.parent.parent
    return (checkout if _PACKAGE.parent.name == "worker" else _PACKAGE / "_bundled") / relative
