"""The ways to turn a prior and its rows into a certified model."""
