"""The worker's loop, its policies and its supervisor."""
