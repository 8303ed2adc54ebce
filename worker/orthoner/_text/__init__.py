"""Tokens, sentences and offsets."""
