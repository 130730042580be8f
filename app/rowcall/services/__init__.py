"""What a user can do, permission checks included. The caller commits."""
