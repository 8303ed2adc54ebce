"""The worker and its transports."""
