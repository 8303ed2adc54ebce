"""Reading labelled corpora."""
