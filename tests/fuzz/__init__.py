"""Fuzzing of the parsers that we wrote. See `python -m tests.fuzz --help`."""
