"""Scorecards: how their questions, their points and their cut are found."""
