"""Altered copies of training examples, for text that the corpora lack."""
