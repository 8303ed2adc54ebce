"""Python runs this at the start of each process that has this folder in PYTHONPATH."""

from tests.harness.stalls import plant

plant()
