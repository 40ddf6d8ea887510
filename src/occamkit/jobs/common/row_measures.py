"""What the jobs share that take a measure apart into each row's own loss."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

from occamkit.errors import OccamError
from occamkit.evidence.requirements import Requirement
from occamkit.reading.options import ReadOptions

_READING = {each.name for each in fields(ReadOptions)} - {"accept", "passing", "candidates"}


def check_keywords(job: str, reading: Mapping[str, Any], also: Collection[str] = ()) -> None:
    if unknown := reading.keys() - _READING - set(also):
        raise TypeError(f"{job}() got an unexpected keyword argument {min(unknown)!r}")


def check_by_row(job: str, wanted: Requirement) -> Requirement:
    measure = wanted.measure
    if measure.each_class or measure.passing:
        raise OccamError(
            f"{job} judges each row on its own, which {measure.noun} does not. Require accuracy, "
            "or a measure of one class, such as recall."
        )
    return wanted
