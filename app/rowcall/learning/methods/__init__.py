"""The labeling methods. `registry` lists them."""
