"""How much a model owes to the draw of its rows."""

from dataclasses import replace

from occamkit.models.data import Data
from occamkit.models.fit import SearchLimits
from occamkit.models.kinds import kind_of
from occamkit.models.model import Model
from occamkit.models.ordering import in_one_order
from occamkit.models.trees.search.parallel import effort

REFITS = 5
_SECONDS = 60.0


def disagreements(model: Model, data: Data, limits: SearchLimits) -> list[float]:
    """The share of the rows on which each of a few refits, from other draws, predicts otherwise.

    They share the fit's time limit, or else a minute, and one that is cut short does not count.
    The earliest rows would be the same each time, so the draws ignore any times. The refits are
    never shown, so they are no further tries.
    """
    data, _ = in_one_order(replace(data, times=None, by=None))
    columns, rows = data.by_name, len(data.labels)
    said = model.classify(columns, rows)
    positive = None if model.positive is None else str(model.positive)
    found = []
    with effort(limits.jobs, limits.seconds or _SECONDS, limits.stop) as work:
        for later in range(1, REFITS + 1):
            if work.stop:
                break
            options = replace(model.options, seed=model.options.seed + later, positive=positive)
            other = kind_of(options).fit(data, work, patient=True)
            if not (work.stop and kind_of(options).can_stop):
                found.append(float((other.classify(columns, rows) != said).mean()))
    return found
