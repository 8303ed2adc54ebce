"""The steps that turn the model's entities into those of a result."""
