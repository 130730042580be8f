"""How cells, classes, answers and predictions are kept. No permission checks here."""
