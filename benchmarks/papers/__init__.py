"""The experiments of the two sources of the method. docs/papers.md has their results."""
