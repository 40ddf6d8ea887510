"""The tree that costs least, for given prices of mistakes and splits."""
