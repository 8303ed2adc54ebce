"""What we are compared with. `make peers` gives spaCy a Python of its own."""

from pathlib import Path

import typer

_PYTHON = Path(__file__).parents[2] / ".peers" / "bin" / "python"


def spacy_command(*arguments: object) -> list[str]:
    if not _PYTHON.exists():
        raise typer.BadParameter("spaCy is not installed. Run `make peers`.")
    script = Path(__file__).with_name("run_spacy.py")
    return [str(part) for part in (_PYTHON, script, *arguments)]
