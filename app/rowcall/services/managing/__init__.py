"""A project's state and settings, and changes to them."""
