"""From grids to one wide ``Sheet``, whose columns have their roles."""
