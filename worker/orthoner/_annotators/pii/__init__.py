"""`--pii`: e-mail addresses, phone numbers, bank accounts, cards and IP addresses."""

PII = ("EMAIL", "PHONE", "IBAN", "CARD", "IP")
