"""How the user wants a model fitted and certified."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import Annotated, Any

from occamkit.errors import OccamError, check_count, check_seed, quoted
from occamkit.evidence.prevalence import check_prevalence
from occamkit.evidence.requirements import Requirement
from occamkit.keywords import Delta, Flag, Heading, Prevalence, Seed, one_or_more, settle
from occamkit.spelling import either, option
from occamkit.theory.certificates import check_delta
from occamkit.theory.leaf_codes import DEFAULT_LEAF_CODE, LeafCode, parse_leaf_code
from occamkit.theory.priors import parse_count
from occamkit.theory.rules import RULES, check_rule

MOST_DEPTH = 4  # Of an exact search.
MOST_LEVELS = 12
MOST_THRESHOLDS = 1000
MOST_VOTE_DEPTH = 3
MOST_TERMS = 30
KINDS = ("tree", "scorecard")
VOTES = ("bayes", "gibbs", "safe")


_DEPTH = "The most questions on a path: exact to 4, at most 12."
_RULE = f"How to pick: {', '.join(RULES)}.  [default: bound]"
_CERTIFY = "learned, code, or holdout:0.3 to test on that share of rows."
_THRESHOLDS = "The most to try in a column, or all.  [default: 4 to 32]"
_WEIGHT = "How many ordinary mistakes one on this class is worth."
_REQUIRE = "Such as 'recall>=0.9'. Exit with status 1 unless a model is certified to meet it."
_MODEL = "A tree, or a scorecard that adds up points."
_MONOTONE = "A scorecard's points only rise, or only fall, with this column."
_ONLY_FOR = {
    "tree": ("depth", "rule", "look_ahead", "vote", "leaf_noise", "leaf_code", "min_leaf"),
    "scorecard": ("terms", "monotone"),
}
_LEAF_CODE = "For leaf noise: wallace-patrick[:ALPHA] or quinlan-rivest."


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """How the user wants a model fitted and certified. A stored model holds these."""

    model: Annotated[str, Flag(_MODEL, "tree|scorecard")] = "tree"
    depth: Annotated[int, Flag(_DEPTH, "N")] = 3
    terms: Annotated[int, Flag("The most questions on a scorecard.", "N", under=Heading.MODEL)] = 10
    monotone: Annotated[
        tuple[str, ...], Flag(_MONOTONE, "COL=up|down", list[str], under=Heading.MODEL)
    ] = ()
    rule: Annotated[str | None, Flag(_RULE, "NAME", under=Heading.THEORY)] = None
    certify: Annotated[str, Flag(_CERTIFY, "WAY", under=Heading.CERTIFICATE)] = "learned"
    delta: Delta = 0.05
    tried: Annotated[int, Flag("How many depths, seeds or options you try in all.", "N", str)] = 1
    seed: Seed = 0
    thresholds: Annotated[
        int | str | None, Flag(_THRESHOLDS, "N|all", str, under=Heading.MODEL)
    ] = None
    look_ahead: Annotated[bool, Flag("A quick search that is not exact.", under=Heading.MODEL)] = (
        False
    )
    vote: Annotated[
        str | None, Flag("Let all trees vote: bayes, gibbs or safe.", "NAME", under=Heading.MODEL)
    ] = None
    leaf_noise: Annotated[
        bool, Flag("Give each leaf its own noise rate and probability.", under=Heading.MODEL)
    ] = False
    leaf_code: Annotated[str | None, Flag(_LEAF_CODE, "NAME", under=Heading.THEORY)] = None
    min_leaf: Annotated[int, Flag("The fewest rows in a leaf.", "N", under=Heading.MODEL)] = 1
    positive: Annotated[str | None, Flag("The class to find.  [default: the rarer]", "CLASS")] = (
        None
    )
    class_weight: Annotated[
        tuple[str, ...], Flag(_WEIGHT, "balanced|CLASS=W", list[str], under=Heading.GOAL)
    ] = ()
    require: Annotated[tuple[str, ...], Flag(_REQUIRE, "REQUIREMENT", list[str])] = ()
    prevalence: Prevalence = None

    def __post_init__(self) -> None:
        settle(self, class_weight=_as_pairs(self.class_weight), monotone=_as_pairs(self.monotone))
        settle(self, require=one_or_more(self.require))
        self._check_kind()
        settle(self, positive=None if self.positive is None else str(self.positive))
        check_count(self.min_leaf, option("min_leaf", keyword="min_samples_leaf"))
        settle(self, min_leaf=int(self.min_leaf))
        self._check_goal()
        settle(self, look_ahead=bool(self.look_ahead), leaf_noise=bool(self.leaf_noise))
        if not self.is_scorecard:
            settle(self, rule=self.picks_by)
        if isinstance(self.tried, str):
            settle(self, tried=parse_count(self.tried, option("tried"), 990))
        if isinstance(self.thresholds, str) and self.thresholds.strip().isdecimal():
            settle(self, thresholds=int(self.thresholds))
        if self.every_threshold and not (
            self.exact and self.min_leaf == 1 and not (self.vote or self.leaf_noise)
        ):
            raise OccamError(
                f"{option('thresholds', 'all')} is an exact search for one plain tree. It does not "
                f"go with a depth above {MOST_DEPTH}, looking ahead, a vote, leaf noise or "
                f"{option('min_leaf', keyword='min_samples_leaf')}."
            )
        check_rule(self.picks_by)
        check_delta(self.delta)
        check_seed(self.seed)
        for name, value, low, high in (
            ("The depth", self.depth, 0, MOST_LEVELS),
            ("The number of terms", self.terms, 1, MOST_TERMS),
            ("tried", self.tried, 1, 10**300),
            (
                "thresholds",
                1 if self.thresholds in (None, "all") else self.thresholds,
                1,
                MOST_THRESHOLDS,
            ),
        ):
            if not (isinstance(value, Integral) and low <= value <= high):
                raise OccamError(
                    f"{name} must be a whole number from {low} to {high:.4g}, but is {value!r}."
                )
        self.reserved(2)
        self._check_leaf_noise()
        if self.leaf_noise and self.leaf_code is None:
            settle(self, leaf_code=DEFAULT_LEAF_CODE)
        if self.vote is not None:
            self._check_vote()
            if self.certify == "learned":  # No prior covers a vote of drawn trees.
                settle(self, certify="holdout:0.2")

    def _check_kind(self) -> None:
        if self.model not in KINDS:
            raise OccamError(
                f"{option('model')} is tree or scorecard, but is {quoted(self.model)}."
            )
        (other,) = {*KINDS} - {self.model}
        for name in _ONLY_FOR[other]:
            if getattr(self, name) != getattr(type(self), name):
                raise OccamError(
                    f"{option(name)} is for a {other}, and not for a {self.model}. Leave it out, "
                    f"or pass {option('model', other)}."
                )
        if self.is_scorecard and self.way == "code":
            raise OccamError(
                "The code certifies only trees. For a scorecard, choose learned or holdout:F."
            )
        if self.is_scorecard and self.every_threshold:
            raise OccamError(f"For a scorecard, give {option('thresholds')} as a number.")
        for text in self.monotone:
            _direction(text)

    def _check_goal(self) -> None:
        check_prevalence(self.prevalence)
        if self.prevalence is not None and self.positive is None:
            raise OccamError(
                f"{option('prevalence')} is one class's share. Name it with {option('positive')}."
            )
        given = [name for name in ("class_weight", "require", "prevalence") if getattr(self, name)]
        if self.min_leaf > 1:
            given.append("min_leaf")
        for name in given:
            if self.vote is not None or (self.leaf_noise and name != "min_leaf"):
                other = option("vote") if self.vote else option("leaf_noise", True)
                raise OccamError(f"{option(name)} does not go with {other}. Leave out one.")
        if self.weights and self.require:
            raise OccamError(f"A requirement finds its own weights. Leave out {option(given[0])}.")
        if self.require and self.way == "holdout" and not self.is_scorecard:
            raise OccamError(
                "A requirement picks among several trees, and a hold-out covers only one. Leave "
                f"out {option('certify')}."
            )
        for each in self.requirements:
            if each.measure.each_class:
                raise OccamError(
                    f"A {self.model} has no certificate for {each.measure.name}. Use recall."
                )

    @property
    def requirements(self) -> list[Requirement]:
        wanted = [Requirement.parse(text, None) for text in self.require]
        for each in wanted:
            if each.measure.passing is not None:
                raise OccamError(
                    f"A {self.model} makes one attempt, so it has no {each.measure.name}."
                )
        return wanted

    @property
    def weights(self) -> dict[str, float] | str:
        """By the name of a class, or else ``balanced``."""
        if self.class_weight == ("balanced",):
            return "balanced"
        return dict(map(_weight, self.class_weight))

    @property
    def directions(self) -> list[tuple[str, str]]:
        """Each monotone column, with ``up`` or ``down``."""
        return [_direction(text) for text in self.monotone]

    @property
    def is_scorecard(self) -> bool:
        return self.model == "scorecard"

    def _check_leaf_noise(self) -> None:
        if self.leaf_code is not None:
            parse_leaf_code(self.leaf_code)
            if not self.leaf_noise:
                raise OccamError(
                    f"A leaf code needs a noise rate per leaf. Add {option('leaf_noise', True)}."
                )
        if self.leaf_noise and self.vote is not None:
            raise OccamError(
                f"Each voter has one noise rate. Choose {option('vote')} or "
                f"{option('leaf_noise', True)}."
            )
        if self.leaf_noise and self.rule != "mdl":
            raise OccamError(
                f"With {option('leaf_noise', True)} the shortest code picks the tree, which is the "
                f"rule mdl. Leave out the rule {self.rule}."
            )

    def _check_vote(self) -> None:
        if self.vote not in VOTES:
            raise OccamError(f"Cannot vote by {quoted(self.vote)}. Choose bayes, gibbs or safe.")
        if self.depth > MOST_VOTE_DEPTH:
            raise OccamError(f"A vote's depth is at most {MOST_VOTE_DEPTH}, but is {self.depth}.")
        if self.certify == "code":
            raise OccamError("The code cannot certify a vote. Choose holdout:F, as in holdout:0.2.")
        if self.look_ahead or self.rule != "bound":
            raise OccamError("A vote sums over all trees, so it takes no rule and no look-ahead.")

    @property
    def picks_by(self) -> str:
        """The rule, or the default one."""
        default = "mdl" if self.leaf_noise else "bound"
        return default if self.rule is None else self.rule

    @property
    def every_threshold(self) -> bool:
        return self.thresholds == "all"

    @property
    def way(self) -> str:
        return str(self.certify).partition(":")[0]

    @property
    def labels_code(self) -> LeafCode:
        """With ``leaf_noise``, how each leaf codes its labels."""
        return parse_leaf_code(self.leaf_code or DEFAULT_LEAF_CODE)

    @property
    def exact(self) -> bool:
        return self.depth <= 1 or (self.depth <= MOST_DEPTH and not self.look_ahead)

    def reserved(self, rows: int) -> int:
        """How many rows shape the prior, and so cannot certify."""
        if self.certify == "learned":
            return rows // 2
        if self.certify == "code":
            return min(math.ceil(math.sqrt(rows)), rows // 2)
        try:
            share = float(str(self.certify).partition(":")[2])
        except ValueError:
            share = math.nan
        if self.way != "holdout" or not 0 < share < 1:
            raise OccamError(
                f"Cannot certify by {quoted(self.certify)}. Choose learned, code, or holdout:F "
                "with F strictly between 0 and 1, as in holdout:0.3."
            )
        return min(max(rows - math.ceil(share * rows - 1e-9), 1), rows - 1)


def _as_pairs(given: Any) -> tuple[str, ...]:
    """Python may give a mapping, where the command line repeats ``NAME=VALUE``."""
    if isinstance(given, Mapping):
        given = [f"{name}={value}" for name, value in given.items()]
    return one_or_more(given)


def _direction(text: str) -> tuple[str, str]:
    name, _, direction = text.rpartition("=")
    if not name or direction.strip().lower() not in ("up", "down"):
        raise OccamError(
            f"{option('monotone')} gives a column the direction up or down, as in "
            f"{either(repr({'age': 'up'}), 'age=up')}, but has {quoted(text)}."
        )
    return name, direction.strip().lower()


def _weight(text: str) -> tuple[str, float]:
    name, sign, number = text.rpartition("=")
    with suppress(ValueError):
        if sign and 0 < float(number) < math.inf:
            return name, float(number)
    raise OccamError(
        f"{option('class_weight')} is balanced, or gives a class a positive number, as in "
        f"{either('class_weight={1: 10}', 'bad=10')}, but has {quoted(text)}."
    )
