"""What the labels say about each other: consensus, doubted labels and likely slips."""
