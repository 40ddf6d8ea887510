"""From a sheet to ``Outcomes``: each candidate's loss on each example."""
