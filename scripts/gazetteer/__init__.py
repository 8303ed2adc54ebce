"""Builds the tables that `--link` and `--names` ship with."""
