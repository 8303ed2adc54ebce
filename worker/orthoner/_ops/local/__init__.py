"""Real Kafka and Triton servers on loopback, without Docker."""
