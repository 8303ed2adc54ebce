"""Real servers, faults and a simulated cluster, for tests and benchmarks."""
