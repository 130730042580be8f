"""An LLM as a source of guesses: what an owner allows, and what is sent."""
