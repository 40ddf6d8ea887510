"""Decide whether a new candidate is worse than an old one."""
