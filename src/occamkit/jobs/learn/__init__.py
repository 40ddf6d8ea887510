"""The job ``learn``: the paper's learners, on a family that is a function of the index."""
