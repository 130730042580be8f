"""The queue, people's answers, and checks on them."""
