"""Files to rows of text and back, and what kind each column is."""
