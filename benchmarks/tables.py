"""Results as Markdown, ready for the docs."""

from collections.abc import Iterable, Sequence


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for line in (columns, ["---"] * len(columns), *rows):
        print(f"| {' | '.join(line)} |")
    print(flush=True)
