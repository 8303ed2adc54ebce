"""The emission networks: a word encoder, and a reader of its codes in context."""
