"""Where documents come from: files in several forms, and ranges of topics."""
