"""`python -m benchmarks.speed DATA`: orthoner beside spaCy, on files and on Kafka."""
