"""How the user wants a tree fitted and certified."""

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
VOTES = ("bayes", "gibbs", "safe")


_DEPTH = "The most questions on a path: exact to 4, at most 12."
_RULE = f"How to pick: {', '.join(RULES)}.  [default: bound]"
_CERTIFY = "learned, code, or holdout:0.3 to test on that share of rows."
_THRESHOLDS = "The most per column, or all.  [default: 4 to 32, by size]"
_WEIGHT = "How many ordinary mistakes one on this class is worth."
_REQUIRE = "Such as 'recall>=0.9'. Exit with status 1 unless a tree is certified to meet it."
_LEAF_CODE = "For leaf noise: wallace-patrick[:ALPHA] or quinlan-rivest."


@dataclass(frozen=True, kw_only=True)
class TreeOptions:
    """How the user wants a tree fitted and certified. A stored model holds these."""

    depth: Annotated[int, Flag(_DEPTH, "N")] = 3
    rule: Annotated[str | None, Flag(_RULE, "NAME", under=Heading.THEORY)] = None
    certify: Annotated[str, Flag(_CERTIFY, "WAY", under=Heading.CERTIFICATE)] = "learned"
    delta: Delta = 0.05
    tried: Annotated[int, Flag("How many depths, seeds or options you try in all.", "N", str)] = 1
    seed: Seed = 0
    thresholds: Annotated[int | str | None, Flag(_THRESHOLDS, "N|all", str, under=Heading.TREE)] = (
        None
    )
    look_ahead: Annotated[bool, Flag("A quick search that is not exact.", under=Heading.TREE)] = (
        False
    )
    vote: Annotated[
        str | None, Flag("Let all trees vote: bayes, gibbs or safe.", "NAME", under=Heading.TREE)
    ] = None
    leaf_noise: Annotated[
        bool, Flag("Give each leaf its own noise rate and probability.", under=Heading.TREE)
    ] = False
    leaf_code: Annotated[str | None, Flag(_LEAF_CODE, "NAME", under=Heading.THEORY)] = None
    min_leaf: Annotated[int, Flag("The fewest rows in a leaf.", "N", under=Heading.TREE)] = 1
    positive: Annotated[str | None, Flag("The class to find.  [default: the rarer]", "CLASS")] = (
        None
    )
    class_weight: Annotated[
        tuple[str, ...], Flag(_WEIGHT, "balanced|CLASS=W", list[str], under=Heading.GOAL)
    ] = ()
    require: Annotated[tuple[str, ...], Flag(_REQUIRE, "REQUIREMENT", list[str])] = ()
    prevalence: Prevalence = None

    def __post_init__(self) -> None:
        weights: Any = self.class_weight
        if isinstance(weights, Mapping):
            weights = [f"{name}={weight}" for name, weight in weights.items()]
        settle(self, class_weight=one_or_more(weights), require=one_or_more(self.require))
        settle(self, positive=None if self.positive is None else str(self.positive))
        check_count(self.min_leaf, option("min_leaf", keyword="min_samples_leaf"))
        settle(self, min_leaf=int(self.min_leaf))
        self._check_goal()
        settle(self, look_ahead=bool(self.look_ahead), leaf_noise=bool(self.leaf_noise))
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
        if self.require and self.way == "holdout":
            raise OccamError(
                "A requirement picks among several trees, and a hold-out covers only one. Leave "
                f"out {option('certify')}."
            )
        for each in self.requirements:
            if each.measure.each_class:
                raise OccamError(f"A tree has no certificate for {each.measure.name}. Use recall.")

    @property
    def requirements(self) -> list[Requirement]:
        wanted = [Requirement.parse(text, None) for text in self.require]
        for each in wanted:
            if each.measure.passing is not None:
                raise OccamError(f"A tree makes one attempt, so it has no {each.measure.name}.")
        return wanted

    @property
    def weights(self) -> dict[str, float] | str:
        """By the name of a class, or else ``balanced``."""
        if self.class_weight == ("balanced",):
            return "balanced"
        return dict(map(_weight, self.class_weight))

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


def _weight(text: str) -> tuple[str, float]:
    name, sign, number = text.rpartition("=")
    with suppress(ValueError):
        if sign and 0 < float(number) < math.inf:
            return name, float(number)
    raise OccamError(
        f"{option('class_weight')} is balanced, or gives a class a positive number, as in "
        f"{either('class_weight={1: 10}', 'bad=10')}, but has {quoted(text)}."
    )
