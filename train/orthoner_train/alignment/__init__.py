"""Carrying one language's vectors onto another's. Nothing here needs torch."""
