"""The jobs on a table of candidates, each of which ends in a certificate."""
