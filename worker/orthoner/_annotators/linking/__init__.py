"""`--link`: names joined within a document, and places found in GeoNames."""
