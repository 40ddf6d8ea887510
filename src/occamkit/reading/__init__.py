"""From files, arrays and frames to the outcomes of candidates on examples."""
