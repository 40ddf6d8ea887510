"""Tables of data, as opposed to results: typed columns, and class labels."""
