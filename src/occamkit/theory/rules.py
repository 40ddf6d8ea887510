"""The rules that pick one classifier. Each sees only its mistakes and its bits."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from numbers import Real

import numpy as np

from occamkit.errors import OccamError, quoted
from occamkit.numerics.arrays import Floats, Ints, floats
from occamkit.numerics.special import LN2, log_choose
from occamkit.theory.certificates import binomial_bound, check_delta
from occamkit.theory.likelihood import wrong_class_bits
from occamkit.theory.noise import Half, Noise

# Scores this close, relative to their size, differ only by rounding.
_TIE = 1e-13


@dataclass(frozen=True)
class Profile:
    """A family of classifiers, along the last axis, as the rules see it."""

    mistakes: Floats
    bits: Floats
    rows: int
    classes: int = 2


@dataclass(frozen=True)
class Settings:
    """What the rules take besides the profile. ``penalty`` is lambda, which multiplies the bits."""

    noise: Noise = field(default_factory=Half)
    penalty: float = 1.0
    delta: float = 0.05

    def __post_init__(self) -> None:
        check_delta(self.delta)
        if not (isinstance(self.penalty, Real) and 0 <= self.penalty <= 1e12):
            raise OccamError(f"The penalty must lie from 0 to 1e12, but is {self.penalty!r}.")


def erm_score(profile: Profile, settings: Settings) -> Floats:
    """Empirical risk minimisation: the mistakes alone."""
    return profile.mistakes


def _naming_bits(profile: Profile, settings: Settings) -> Floats:
    return float(settings.penalty) * profile.bits + wrong_class_bits(
        profile.mistakes, profile.classes
    )


def map_score(profile: Profile, settings: Settings) -> Floats:
    """Section 2.2: bits of the likeliest pair of classifier and noise rate."""
    peak = settings.noise.log2_peak(profile.mistakes, profile.rows)
    return _naming_bits(profile, settings) - peak


def smp_score(profile: Profile, settings: Settings) -> Floats:
    """Section 2.2: bits of the classifier's posterior weight, the noise rate integrated out."""
    marginal = settings.noise.log2_marginal(profile.mistakes, profile.rows)
    return _naming_bits(profile, settings) - marginal


def mdl_score(profile: Profile, settings: Settings) -> Floats:
    """Equation 7: bits to name the classifier, then the rows that it gets wrong.

    That code is as short for ``rows - k`` mistakes as for ``k``. So a classifier that errs more
    often than the noise prior allows is not considered.
    """
    code = _naming_bits(profile, settings) + log_choose(profile.rows, profile.mistakes) / LN2
    return np.where(profile.mistakes / profile.rows <= settings.noise.ceiling, code, np.inf)


def nml_score(profile: Profile, settings: Settings) -> Floats:
    """One-part MDL (section 7.1.1): the likelihood at its best noise rate, normalised.

    The normaliser sums over all labellings, and so is the same for every classifier. What is left
    is ``map`` under a flat prior up to the noise prior's ceiling.
    """
    return map_score(profile, replace(settings, noise=Half(settings.noise.ceiling)))


def mml_score(profile: Profile, settings: Settings) -> Floats:
    """Section 7.1.5: Wallace and Freeman's length of classifier, noise rate and labels."""
    stated = settings.noise.log2_stated(profile.mistakes, profile.rows)
    return _naming_bits(profile, settings) - stated


def barron_score(profile: Profile, settings: Settings) -> Floats:
    """Complexity regularisation. Hoeffding's inequality allows any factor above ``sqrt(1/2)``."""
    return floats(profile.mistakes / profile.rows + np.sqrt(profile.bits * LN2 / profile.rows))


def yamanishi_rate(rows: int) -> float:
    """The nats that a mistake costs. It is the rate at which ``orb`` trades them at zero bits."""
    return math.sqrt(8 * math.log(max(rows, 2)) / rows)


def yamanishi_score(profile: Profile, settings: Settings) -> Floats:
    """A two-part code with the loss in place of the likelihood, at a rate that falls to zero."""
    return floats(profile.bits * LN2 + yamanishi_rate(profile.rows) * profile.mistakes)


def orb_score(profile: Profile, settings: Settings) -> Floats:
    """Section 4.2: the Occam's Razor bound at ``delta = 1/rows``."""
    nats = profile.bits * LN2 + math.log(profile.rows)
    return floats(profile.mistakes / profile.rows + np.sqrt(nats / (2 * profile.rows)))


def bound_score(profile: Profile, settings: Settings) -> Floats:
    """The certificate itself."""
    return binomial_bound(profile.mistakes, profile.rows, profile.bits, settings.delta)


RULES: dict[str, Callable[[Profile, Settings], Floats]] = {
    "bound": bound_score,
    "orb": orb_score,
    "barron": barron_score,
    "yamanishi": yamanishi_score,
    "mdl": mdl_score,
    "nml": nml_score,
    "mml": mml_score,
    "map": map_score,
    "smp": smp_score,
    "erm": erm_score,
}
# The rules that rest on the noise model, and so can be fooled.
LIKELIHOOD_RULES = ("mdl", "nml", "mml", "map", "smp")


def check_rule(rule: str) -> None:
    if not isinstance(rule, str) or rule not in RULES:
        raise OccamError(f"Unknown rule {quoted(rule)}. Choose from {', '.join(RULES)}.")


def least(scores: Floats, profile: Profile) -> Ints:
    """Where the score is least. Ties go to fewer mistakes, then fewer bits, then the earlier."""
    best = scores.min(axis=-1, keepdims=True)
    tied = scores <= best + _TIE * np.abs(np.where(np.isfinite(best), best, 0.0))
    for key in (profile.mistakes, profile.bits):
        tied &= key == np.where(tied, key, np.inf).min(axis=-1, keepdims=True)
    return np.asarray(tied.argmax(axis=-1))


def pick(rule: str, profile: Profile, settings: Settings) -> Ints:
    """The index of the classifier that a rule picks."""
    return least(RULES[rule](profile, settings), profile)


def is_fooled(suspect: int, safest: int, profile: Profile, upper: Floats) -> bool:
    """Whether luck among so many candidates can explain the lead of the pick ``suspect``.

    It can when that pick costs more bits than the pick of ``bound``, and its certificate is worse
    by more than the whole margin of the latter's. This test is ours, not the paper's.
    """
    margin = upper[safest] - profile.mistakes[safest] / profile.rows
    return bool(
        profile.bits[suspect] > profile.bits[safest] and upper[suspect] - upper[safest] > margin
    )
