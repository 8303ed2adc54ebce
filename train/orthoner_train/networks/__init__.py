"""The trainable taggers: one for each kind of encoder, and the readers and CRF they share."""
