"""One reader or writer for each format, and their parts."""
