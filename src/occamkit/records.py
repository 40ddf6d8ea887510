"""Frozen results as plain JSON values."""

from dataclasses import fields
from functools import cache
from typing import Any


def to_json(value: Any) -> Any:
    """Like ``dataclasses.asdict``, but with lists for tuples, and quick on a million records."""
    if isinstance(value, str | int | float | None):
        return value
    if hasattr(value, "item"):  # A NumPy scalar.
        return value.item()
    if isinstance(value, tuple | list):
        return [to_json(item) for item in value]
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    return {name: to_json(getattr(value, name)) for name in _public_fields(value.__class__)}


@cache
def _public_fields(record: type) -> list[str]:
    return [each.name for each in fields(record) if each.name[0] != "_"]
