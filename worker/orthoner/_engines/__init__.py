"""Emission engines: what runs the network."""
