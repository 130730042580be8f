"""Asks an LLM about rows, and turns its replies into guesses."""
