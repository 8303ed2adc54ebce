"""The tagger on word codes, which holds its own table: the small and large models."""
