"""Training and export. Used through `orthoner train` and `orthoner export`; no name is public."""
