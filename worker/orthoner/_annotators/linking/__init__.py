"""`--link`: names joined within a document, and ids for places and organisations."""
