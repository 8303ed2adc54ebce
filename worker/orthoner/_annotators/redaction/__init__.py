"""`--redact`: the text without some of its entities, and a result that keeps no trace of them."""
