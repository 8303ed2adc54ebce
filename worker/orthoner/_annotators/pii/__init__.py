"""Finds personal data by its form, its checksum and the words around it. See `scanner.py`."""

# What `--pii` finds.
PII = ("EMAIL", "PHONE", "IBAN", "CARD", "IP")
# All that the scanner can find.
PERSONAL = (*PII, "ADDRESS", "ID", "BIRTH_DATE", "USERNAME", "SECRET")
