"""What the jobs share: their options, priors and fresh rows, and their doubts about a table."""
