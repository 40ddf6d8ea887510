"""Which candidate wins: by a rule on its mistakes, or by a measure among those that qualify."""

from typing import NamedTuple

import numpy as np

from occamkit.errors import OccamError
from occamkit.evidence.qualifying import RequirementLimits
from occamkit.jobs.select.options import SelectOptions
from occamkit.numerics.arrays import Bools, Floats, Ints
from occamkit.reading.losses.outcomes import TableInfo
from occamkit.spelling import option
from occamkit.theory.bayes import normalised, posterior
from occamkit.theory.likelihood import chance_error
from occamkit.theory.logistic import evidence
from occamkit.theory.rules import LIKELIHOOD_RULES, RULES, Profile, least, pick


class Picks(NamedTuple):
    """Each rule's pick, or None where it does not apply; and Bayes's weights, if it does."""

    by_rule: dict[str, int | None]
    winner: int
    weights: Floats | None = None


class Pick(NamedTuple):
    """How the winner was picked. ``merit`` holds the bounds that the rule ``bound`` goes by.

    With requirements, ``order`` has the candidates from the most wanted to the least. ``matrix``
    has the winner's answers by true class.
    """

    picks: Picks
    profile: Profile
    merit: Floats
    required: RequirementLimits | None
    order: Ints | None
    costs: Floats | None
    thresholds: Floats | None
    matrix: Ints | None

    @property
    def winner(self) -> int:
        return self.picks.winner


def by_rules(
    table: TableInfo, binary: bool, profile: Profile, upper: Floats, options: SelectOptions
) -> Picks:
    """``binary`` says that the profile holds plain counts of mistakes."""
    settings = options.settings(table.classes)
    beats_chance = profile.mistakes.min() / profile.rows < chance_error(profile.classes)
    modelled = binary and (beats_chance or settings.noise.ceiling == 1)
    picks: dict[str, int | None] = {"bound": int(least(upper, profile))}
    for rule in RULES:
        if rule in LIKELIHOOD_RULES and not modelled:
            picks[rule] = None
        elif rule not in picks:
            picks[rule] = int(pick(rule, profile, settings))
    weights = None if picks["smp"] is None else posterior(profile, settings)
    if binary and table.answers and (margins := table.answers.margins) is not None:
        fit = evidence(margins, settings.noise)
        naming = options.penalty * profile.bits
        picks["map"] = int(least(naming - fit.log2_peak, profile))
        picks["smp"] = int(least(naming - fit.log2_marginal, profile))
        weights = normalised(naming - fit.log2_marginal)
    if (winner := picks[options.rule]) is None:
        cause = "no candidate beats chance" if binary else "it needs a plain count of mistakes"
        raise OccamError(
            f"The rule {options.rule} does not apply, because {cause}. Use "
            f"{option('rule', 'bound')}."
        )
    return Picks(picks, winner, weights)


def eligible(required: RequirementLimits | None, count: int) -> Bools:
    """Those that qualify, or else those that come nearest."""
    if required is None:
        return np.ones(count, bool)
    return required.qualified if required.qualified.any() else required.nearest()


def in_order(loss: Floats, profile: Profile, costs: Floats | None = None) -> Ints:
    """The cheapest first, if there are costs, then the best. Ties go to fewer mistakes."""
    keys = [profile.bits, profile.mistakes, np.nan_to_num(loss, nan=2).round(12)]
    return np.lexsort(keys if costs is None else [*keys, costs])


def by_measure(
    losses: dict[str, Floats],
    profile: Profile,
    required: RequirementLimits | None,
    costs: Floats | None,
    rule: str,
) -> Picks:
    """``losses`` are what the rules that apply minimise. Costs count only among the qualified."""
    allowed = eligible(required, len(profile.bits))
    picks: dict[str, int | None] = dict.fromkeys(RULES)
    for name, loss in losses.items():
        order = in_order(loss, profile, None if required is None else costs)
        picks[name] = int(order[allowed[order]][0])
    return Picks({"bound": None} | picks, picks[rule] or 0)
