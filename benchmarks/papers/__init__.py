"""The experiments of the two sources of the method. docs/results.md has their results."""
