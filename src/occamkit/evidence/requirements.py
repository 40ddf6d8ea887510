"""Requirements such as ``recall>=0.9``, as users write them."""

import math
import re
from dataclasses import dataclass

from occamkit.errors import OccamError, quoted
from occamkit.evidence.measures import MEASURES, Measure, measure_named, spelled
from occamkit.scale import Scale
from occamkit.spelling import either, option

_FORM = re.compile(
    r"\s*([a-z][\w @^-]*?)\s*([<>]=?|[≤≥])\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(%?)\s*",
    re.IGNORECASE | re.ASCII,
)
# Each of these is one less a measure.
RATES = {"error": "accuracy", "fpr": "specificity", "fnr": "recall"}


@dataclass(frozen=True)
class Requirement:
    """That a measure is no worse than ``target``, in these ``units``; maybe in ``each`` slice."""

    text: str
    measure: Measure
    units: Scale
    target: float
    each: bool

    @classmethod
    def parse(
        cls, text: str, scale: Scale | None, each: bool = False, only: Measure | None = None
    ) -> "Requirement":
        """``only`` is the measure, if the job has one of its own that the text is known to name."""
        if not (found := _FORM.fullmatch(text)):
            raise OccamError(
                f"Cannot read the requirement {quoted(text)}. Write it as in "
                f"{option('require', 'recall>=0.9')}{either('', ', with the quotes')}."
            )
        name, sign, number, percent = spelled(found[1]), *found.groups()[1:]
        measure = only or (MEASURES[RATES[name]] if name in RATES else measure_named(name))
        if name != "score" and scale and not measure.by_class:
            raise OccamError(
                f"With {option('scale')}, require a score, as in score>={scale.score(0.25):.10g}."
            )
        units = Scale(1, 0) if name in RATES else Scale() if measure.by_class else scale or Scale()
        rising = units.best > units.worst
        target = float(f"{float(number) / (100 if percent else 1):.15g}")
        if rising != (sign[0] in ">≥"):
            raise OccamError(
                f"The requirement {quoted(text)} points the wrong way: a "
                f"{'higher' if rising else 'lower'} {name} is better, so write "
                f"{name}{'>=' if rising else '<='}{number}{percent}."
            )
        if not min(units.worst, units.best) <= target <= max(units.worst, units.best):
            raise OccamError(
                f"The requirement {quoted(text)} is out of range: {name} goes from {units}."
                + (" For 90%, write 0.9." if scale is None else "")
            )
        if sign in "<>":
            target = math.nextafter(target, math.inf if rising else -math.inf)
        text = f"{name}{sign.replace('≥', '>=').replace('≤', '<=')}{number}{percent}"
        return cls(text, measure, units, target, each)

    @property
    def limit(self) -> float:
        """The largest loss that meets it."""
        return (self.units.best - self.target) / (self.units.best - self.units.worst)

    @property
    def missed_limit(self) -> float:
        """The same as a share of misses among the rows that count, which differs for F1."""
        return 2 * self.limit / (1 + self.limit) if self.measure.f1 else self.limit
