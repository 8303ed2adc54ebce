"""Taggers that the product cannot serve, from the files in train/recipes/papers."""
