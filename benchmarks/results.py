"""Runs a benchmark, and puts what it prints in its place in docs/results.md.

python -m benchmarks.results redaction data
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "results.md"


def with_output(page: str, name: str, arguments: list[str], output: str) -> str:
    """Replaces what stands between the benchmark's two comments."""
    start, end = page.index(f"<!-- {name} -->"), page.index(f"<!-- /{name} -->")
    command = shlex.join(["python", "-m", f"benchmarks.{name}", *arguments])
    return f"{page[:start]}<!-- {name} -->\n`{command}`\n\n{output.strip()}\n{page[end:]}"


def main(name: str = "", *arguments: str) -> None:
    names = re.findall(r"<!-- /(\S+) -->", PAGE.read_text("utf-8"))
    if name not in names:
        sys.exit(f"Name one of {', '.join(names)}, and then its arguments.")
    command = [sys.executable, "-m", f"benchmarks.{name}", *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    print(done.stdout)
    if done.returncode:
        sys.exit(f"The benchmark ended with status {done.returncode}. The page is unchanged.")
    page = with_output(PAGE.read_text("utf-8"), name, list(arguments), done.stdout)
    PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
