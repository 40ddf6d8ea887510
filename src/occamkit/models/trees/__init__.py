"""Decision trees: their code, their search, and the ways to certify one."""
