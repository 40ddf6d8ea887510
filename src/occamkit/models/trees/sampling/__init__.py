"""Sums over all trees, and exact draws from them."""
