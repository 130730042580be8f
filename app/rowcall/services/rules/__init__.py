"""Rules: labels that follow from conditions on the cells, until a person says otherwise."""
