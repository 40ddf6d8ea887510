"""What was learned, as a function of new inputs: one classifier, or a weighted vote of many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from occamkit.learning.family import answers_of
from occamkit.learning.search import Tried
from occamkit.numerics.arrays import Floats
from occamkit.theory.bayes import likeliest_class

TIE = 1e-13  # Of all the say: a smaller lead is lost in rounding.


@dataclass(frozen=True, eq=False)
class Voters:
    """Classifiers, and what each adds to the class that it names. One alone simply answers."""

    members: Sequence[Tried]
    says: Floats | None = None
    classes: Sequence[Any] = ()
    seed: int = 0

    def __call__(self, inputs: Any) -> NDArray[Any]:
        first = self.members[0]
        answers = answers_of(first.classifier, f"{first.place:,}", inputs, None)
        if self.says is None:
            return answers
        # An answer that was never a label runs as one more class. Were it ignored, the vote could
        # err where every voter is right, and its certificate would not hold.
        leads = {label: np.zeros(len(answers)) for label in self.classes}
        for voter, say in zip(self.members, self.says, strict=True):
            if voter is not first:
                answers = answers_of(voter.classifier, f"{voter.place:,}", inputs, len(answers))
            counted = np.zeros(len(answers), bool)
            for label, lead in leads.items():
                lead += say * (named := answers == label)
                counted |= named
            for label in dict.fromkeys(answers[~counted].tolist()):
                if label is not None and label == label:  # Else it abstains.
                    leads[label] = say * (answers == label)
        table = np.column_stack(list(leads.values()))
        leading = table >= table.max(axis=1, keepdims=True) - TIE * np.abs(self.says).sum()
        chosen = likeliest_class(leading.astype(float), np.random.default_rng(self.seed))
        labels = np.array(list(leads))
        if labels.tolist() != list(leads):  # NumPy made text of some numbers.
            labels = np.array(list(leads), dtype=object)
        return np.asarray(labels[chosen])
