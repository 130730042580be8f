"""Users, their secrets, and who is in which project."""
