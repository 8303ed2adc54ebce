"""From trained weights to a version in a Triton model repository."""
