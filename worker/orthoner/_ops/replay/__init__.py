"""Tagging a range again, and sending dead letters back."""
