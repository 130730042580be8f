"""Features, models, methods and the audit: arrays in, decisions out."""
