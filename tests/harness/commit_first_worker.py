"""`orthoner`, but committing before it publishes: the bug that the fault run must catch."""

from orthoner._cli.app import main
from tests.harness.simulation.planted import planted

if __name__ == "__main__":
    # Longer than the fault run's pause between seeing a commit and dealing a fault.
    with planted("commit-before-flush", gap_seconds=2):
        main()
