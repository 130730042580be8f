"""Getting files, rows and labels into a project."""
