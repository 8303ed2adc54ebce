"""`orthoner top`: the most mentioned entities."""
