"""Keeps what a file costs to read out of the web process and the workers."""
