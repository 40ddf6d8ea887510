"""What was learned, as a function of new inputs: one classifier, or a weighted vote of many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamkit.jobs.learn.answers import agreement, distinct, joined
from occamkit.jobs.learn.inputs import Inputs, lengths
from occamkit.jobs.learn.search import Tried
from occamkit.numerics.arrays import Floats
from occamkit.reading.formats.arrays import is_missing
from occamkit.reading.formats.frames import aligned
from occamkit.theory.bayes import likeliest_class

TIE = 1e-13  # Of all the say: a smaller lead is lost in rounding.


@dataclass(frozen=True, eq=False)
class Voters:
    """Classifiers, and what each adds to the class that it names. One alone simply answers.

    ``sized_by`` is the part of the inputs that had an item for each row when these were learned.
    """

    members: Sequence[Tried]
    sized_by: Any
    classes: NDArray[Any]
    says: Floats | None = None
    seed: int = 0

    def __call__(self, given: Any) -> NDArray[Any]:
        given = aligned(given, None)[0]
        inputs = Inputs.of(given, lengths(given).get(self.sized_by))
        if self.says is None:
            only = self.members[0]
            return inputs.ask(only.classifier, f"{only.place:,}").copy()  # It may reuse its array.
        classes, leads = self._leads(inputs, self.says)
        leading = leads >= leads.max(axis=1, keepdims=True) - TIE * np.abs(self.says).sum()
        return classes[likeliest_class(leading.astype(float), np.random.default_rng(self.seed))]

    def _leads(self, inputs: Inputs, says: Floats) -> tuple[NDArray[Any], Floats]:
        """The classes, and the say behind each on each row. A missing answer abstains.

        An answer that was never a label runs as one more class. Were it ignored, the vote could
        err where every voter is right, and its certificate would not hold.
        """
        classes = self.classes
        leads = list[Floats]()
        for voter, say in zip(self.members, says, strict=True):
            name = f"{voter.place:,}"
            answers = inputs.ask(voter.classifier, name)
            inputs = replace(inputs, rows=len(answers))
            named = [agreement(answers, label) for label in classes[:, None]]
            if (strange := ~np.any(named, axis=0) & ~is_missing(answers)).any():
                what = f"answers from classifier {name} and those before it"
                classes = distinct(joined(classes, answers[strange]), what)
                named = [agreement(answers, label) for label in classes[:, None]]
            leads += [np.zeros(len(answers)) for _ in named[len(leads) :]]
            for lead, rows in zip(leads, named, strict=True):
                lead += say * rows
        return classes, np.column_stack(leads)
