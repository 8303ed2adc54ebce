"""A user's lists of names and patterns."""
