"""How much personal data `--redact` removes, what else goes with it, and how long it takes."""
