"""What the answers say about each other: consensus, and doubted labels."""
