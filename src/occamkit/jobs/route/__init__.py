"""``route``: the lowest threshold at which a cheap model is certified to answer."""
