"""Readers of documents and labelled corpora."""
