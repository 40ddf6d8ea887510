"""``occamkit lab``."""
