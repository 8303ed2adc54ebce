"""What `worker` and `serve` share: the listener, probes, metrics, logs and signals."""
