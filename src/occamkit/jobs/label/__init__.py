"""Choose the few rows that are worth labelling, and certify from those."""
