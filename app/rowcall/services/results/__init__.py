"""Ways to get labels out."""
