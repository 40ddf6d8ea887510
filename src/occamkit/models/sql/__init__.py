"""A tree as SQL that answers as ``predict`` does, or else fails."""

from occamkit.models.sql.expression import to_sql

__all__ = ["to_sql"]
