"""Tuning a finished model on a team's own labels, without losing what it knew."""
