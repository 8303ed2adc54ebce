"""The papers' taggers, on word vectors from tables outside the model."""
