"""Combine the columns of a table by a weighted vote."""
