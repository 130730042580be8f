"""Runs a method against known labels."""
