"""What a certificate rests on, as facts and as sentences.

``verify`` compares a stored tree's sentences with those made here, so those of a ``Fitted`` tree
are part of the format ``occamkit.model/1``.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from occamkit.errors import large, listed

# The standing clauses: those that every run of some job has.
_INDEPENDENT = "the {}s are independent draws from the data that you will meet"
_UNSEEN = "were fixed without looking at these rows"
_ALL_LISTED = f"the candidates {_UNSEEN}, and none was dropped"
_ALL_RACED = f"the candidates {_UNSEEN}"
_ONLY_ONE = "the candidate was fixed without looking at these rows, and no other was tried on them"
_UNINFLUENCED = "no candidate or choice was influenced by them"
_BOTH_FIXED = f"both candidates and the margin {_UNSEEN}"
_ROUTE_FIXED = f"the models, confidences and target {_UNSEEN}"
_COLUMNS_FIXED = "the columns were not chosen or built by looking at the labels"
_CLASSES_KNOWN = "the classes and the columns' types were known beforehand"
_NO_RETRIES = "you did not retry options or add rows until it looked good"
_NO_OTHER_CHANGES = "you did not try other changes, or add rows, until one passed"
_NO_RESTARTS = "you did not start again, with other options, until it looked good"
_NO_OTHER_SETTINGS = "no other depth, seed or option was tried"
_WELL = "while all is well, each {} is expected to meet the requirement, whatever came before"
_ONLY_GROWS = "rows are only added at the end, in an order that does not follow their results"
_ONE_WATCH = "the options were fixed beforehand, and the log is not cut or started again"

_UNTUNED = "nothing tuned on them"
_IN_SHORT = {
    **{
        _INDEPENDENT.format(unit): [f"independent {unit}s like those you will meet"]
        for unit in ("row", "group", "fresh row", "fresh group")
    },
    _ALL_LISTED: [_UNTUNED, "no candidate left out"],
    _ALL_RACED: [_UNTUNED],
    _ONLY_ONE: [_UNTUNED, "no other candidate tried"],
    _UNINFLUENCED: [_UNTUNED],
    _BOTH_FIXED: [_UNTUNED],
    _ROUTE_FIXED: [_UNTUNED],
    _COLUMNS_FIXED: ["no column chosen by its labels"],
    _CLASSES_KNOWN: ["known classes and types"],
    _NO_RETRIES: ["no retries"],
    _NO_OTHER_CHANGES: ["no retries with other changes or more rows"],
    _NO_RESTARTS: ["no restarts with other options"],
    _NO_OTHER_SETTINGS: ["no other setting tried"],
    **{
        _WELL.format(unit): ["errors that do not cluster while all is well"]
        for unit in ("row", "group")
    },
    _ONLY_GROWS: ["a log that only grows, not sorted by result"],
    _ONE_WATCH: ["fixed options", "no restarts"],
}


@dataclass(frozen=True, kw_only=True)
class Listed:
    """Candidates that were fixed before the rows, which both pick and certify.

    ``prior`` is its kind. ``among`` counts all that were tried, if the table shows only some.
    ``alone`` says that it shows one.
    """

    prior: str
    among: int | None
    baseline: bool
    probabilities: bool
    alone: bool = False


@dataclass(frozen=True)
class Picked:
    """A winner or a vote that was fixed on other rows. ``ids`` is what shows these to be new."""

    ids: Literal["differ", "restart", "absent"]


@dataclass(frozen=True)
class Compared:
    """Two candidates that were fixed before the rows."""


@dataclass(frozen=True)
class Routed:
    """Models and confidences that were fixed before the rows, which choose a threshold."""


@dataclass(frozen=True)
class Raced:
    """Candidates that were fixed before the rows, and raced on them. ``gaps`` are in a replay."""

    baseline: bool
    gaps: bool = False
    alone: bool = False


@dataclass(frozen=True)
class Indexed:
    """A family of functions in a fixed order, under a prior on their indices."""


@dataclass(frozen=True)
class Fitted:
    """A tree, fitted with one of so many ``settings``."""

    settings: int


Subject: TypeAlias = Listed | Picked | Compared | Routed | Raced | Indexed | Fitted


@dataclass(frozen=True)
class Basis:
    """The facts behind a certificate: what it is about, and on which rows.

    ``unit`` is row or group. The units are ``fresh`` if they had no part in the pick. Rows without
    a label may have been ``skipped``, some for having one of the ``skipped_labels``. A table that
    grows has a ``planned`` size. ``in_pipeline`` says that a program may have prepared the rows.
    ``whole_marks`` says that the bound is one for 0 and 1, and that only the sample shows this.
    ``classes`` counts those in the sample, where a further one would change what is measured.
    ``reading`` are the clauses that follow from how the table was read.
    """

    subject: Subject
    unit: str = "row"
    fresh: bool = False
    skipped: bool = False
    skipped_labels: tuple[str, ...] = ()
    planned: int | None = None
    in_pipeline: bool = False
    sliced: bool = False
    whole_marks: bool = False
    classes: int | None = None
    reading: tuple[str, ...] = ()


def assumptions(basis: Basis) -> tuple[str, ...]:
    """Clauses that each complete "The certificate assumes that"."""
    which = "fresh " if isinstance(basis.subject, Picked) else ""
    said = [_INDEPENDENT.format(which + basis.unit)]
    said += _about(basis.subject, _between_looks(basis))
    if basis.sliced:
        said.append("each slice has examples of its own, and no slice was chosen by its scores")
    if basis.whole_marks:
        said.append("a mark is always right or wrong, with no partial credit")
    if basis.classes:
        said.append(f"there is no class but the {basis.classes:,} in this table, however rare")
    if basis.skipped:
        said.append("you will meet only rows like those that have a label")
    if basis.skipped_labels:
        said.append(
            f"rows labelled {listed(basis.skipped_labels)} were rightly skipped, as unlabelled"
        )
    if basis.in_pipeline:
        said.append(
            "no earlier step, such as a scaler or a feature selector, was fitted on these rows"
        )
    return (*said, *basis.reading)


def in_short(clauses: Sequence[str]) -> tuple[list[str], list[str]]:
    """The standing clauses in a few words each, and all the others as they are."""
    standing = [words for clause in clauses for words in _IN_SHORT.get(clause, [])]
    return list(dict.fromkeys(standing)), [each for each in clauses if each not in _IN_SHORT]


def _between_looks(basis: Basis) -> str | None:
    if basis.planned is None:
        return None
    added = "rows" if basis.unit == "row" else "whole groups"
    kept = "the options"
    if isinstance(basis.subject, Picked):
        added, kept = f"fresh {added}", "the first table, the options"
    return (
        f"between looks you only added {added}, and kept {kept} and the plan of {basis.planned:,}"
    )


def _about(subject: Subject, between_looks: str | None) -> Iterator[str]:
    match subject:
        case Listed():
            yield _fixed(subject)
            if subject.baseline:
                yield "the baseline was named beforehand"
            if subject.probabilities:
                yield "the scores are always probabilities"
            yield between_looks or _NO_RETRIES
        case Picked(ids):
            yield _UNINFLUENCED
            yield between_looks or _NO_RETRIES
            if ids == "restart":
                yield "the fresh rows are new examples, whose ids merely restart"
            if ids == "absent":
                yield "the fresh rows are new examples, which only ids could show"
        case Compared():
            yield _BOTH_FIXED
            yield between_looks or _NO_OTHER_CHANGES
        case Routed():
            yield _ROUTE_FIXED
            yield _NO_RETRIES
        case Raced(baseline, gaps, alone):
            yield _ONLY_ONE if alone else _ALL_RACED
            if baseline:
                yield "the baseline was named beforehand"
            if gaps:
                yield "a missing result is a mistake"
            yield _NO_RESTARTS
        case Indexed():
            yield "the family, its order and the prior were fixed without looking at these rows"
            yield "a classifier answers each row from that row alone, and changes no input"
            yield _NO_RETRIES
        case Fitted(settings):
            yield _COLUMNS_FIXED
            yield _CLASSES_KNOWN
            if settings > 1:
                yield f"this is one of at most {settings:.10g} settings that were listed beforehand"
            else:
                yield _NO_OTHER_SETTINGS


def _fixed(listed: Listed) -> str:
    if listed.prior == "bits":
        return f"the candidates and their bits {_UNSEEN}"
    if listed.prior == "uniform" and listed.among:
        return f"every candidate is one of {large(listed.among)} that {_UNSEEN}"
    if listed.prior == "steered":
        return "the candidates were fixed without looking at these rows' labels"
    if listed.prior == "order":
        return f"the candidates and their order {_UNSEEN}, and none was dropped"
    return _ONLY_ONE if listed.alone else _ALL_LISTED


def watching_assumptions(unit: str, skips: bool) -> tuple[str, ...]:
    """Clauses that each complete "The alarm assumes that". With ``skips``, gaps are left out."""
    said = [_WELL.format(unit), _ONLY_GROWS, _ONE_WATCH]
    if skips:
        said.append("the rows that were left out are like the others, and are never filled in")
    return tuple(said)
