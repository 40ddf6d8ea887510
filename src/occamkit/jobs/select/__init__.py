"""Pick one column of a table and certify it."""
