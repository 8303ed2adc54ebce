"""The real worker loop against a model of Kafka, with no threads and a virtual clock."""
