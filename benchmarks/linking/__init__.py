"""How well `--link` and `top` do, from raw text, and what they cost."""
