"""Scoring and comparing models, and picking documents to label."""
