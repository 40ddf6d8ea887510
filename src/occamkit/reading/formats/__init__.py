"""From bytes, or from data in memory, to a ``Grid`` of text."""
