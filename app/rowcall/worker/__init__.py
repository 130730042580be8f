"""Background jobs: load, call `learning`, save."""
