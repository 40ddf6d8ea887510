"""Signs that a table breaks what its certificate assumes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from occamkit.certify.prior import CandidatePrior
from occamkit.certify.sample import Sample
from occamkit.errors import OccamError, counted, listed, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Floats, Ints, column_totals
from occamkit.spelling import option
from occamkit.tables.bits import read_bits
from occamkit.tables.losses.outcomes import TableInfo
from occamkit.tables.options import ReadOptions
from occamkit.theory.rules import LIKELIHOOD_RULES, Profile, is_fooled

_TELLING_LEAD = 30
_TELLING_ORDER = 6  # Fewer columns are often in order by chance.


def fooled(
    names: Sequence[str], picks: Mapping[str, int | None], profile: Profile, upper: Floats
) -> Iterator[Note]:
    safest = picks["bound"]
    rules_by_pick: dict[int, list[str]] = {}
    for rule in LIKELIHOOD_RULES:
        suspect = picks.get(rule)
        if (
            suspect is not None
            and safest is not None
            and is_fooled(suspect, safest, profile, upper)
        ):
            rules_by_pick.setdefault(suspect, []).append(rule)
    for suspect, rules in rules_by_pick.items():
        assert safest is not None
        yield Note(
            "fooled",
            f"Do not trust {quoted(names[suspect])}, the pick of {', '.join(rules)}: luck among so "
            f"many candidates can explain its score ({profile.mistakes[suspect]:,.0f} mistakes at "
            f"{profile.bits[suspect]:,.1f} bits). It is not proved worse, but "
            f"{quoted(names[safest])} has a far better certificate.",
        )


def leakage(table: TableInfo, profile: Profile) -> Iterator[Note]:
    """On a few rows a good candidate is often perfect. Far ahead of all others, it is suspect."""
    perfect = [table.names[j] for j in np.flatnonzero(profile.mistakes == 0).tolist()]
    if perfect and table.cells in ("predictions", "scores"):
        lead = profile.mistakes[profile.mistakes > 0].min(initial=profile.rows / 10)
        yield Note(
            "leakage",
            f"Identical to the labels: {listed(perfect, most=3)}. A copy of the labels, or a model "
            "trained on these rows, would be leakage, and would void the certificate.",
            serious=bool(lead >= _TELLING_LEAD),
        )


def unused_bits(table: Path, names: Sequence[str]) -> Iterator[Note]:
    """A warning that a file of bits lies unused beside the table.

    ``lab export`` chooses its columns by their mistakes, and only its bits pay for that.
    """
    path = table.parent / "bits.csv"
    if path.is_file():
        with suppress(OccamError):
            read_bits(path, names, ReadOptions())
            yield Note(
                "bits",
                f"{path} gives bits for these candidates. If they were chosen from a larger "
                f"family, the certificate holds only with {option('bits')}.",
                serious=True,
            )


def sorted_by_score(prior: CandidatePrior, profile: Profile) -> Iterator[Note]:
    """Warn where the order, or the user's bits, follow the mistakes too closely for chance."""
    if prior.kind in ("uniform", "learned"):
        if prior.tried == len(prior.bits) >= 5 and (np.diff(profile.mistakes) < 0).all():
            yield Note(
                "hill-climb",
                "Each column improves on the one before. If a search kept only its improvements, "
                f"give the size of its whole space with {option('tried')}, or fresh rows with "
                f"{option('certify_on')}.",
            )
        return
    if len(prior.bits) < 3 or np.ptp(prior.bits) == 0:
        return
    if prior.kind == "order":
        steps = np.diff(profile.mistakes)
        rising, falling = int((steps > 0).sum()), int((steps < 0).sum())
        # One column in ten may be out of place: a baseline put first, or a late addition.
        is_sorted = min(rising, falling) * 10 < max(rising, falling)
        what = "The columns are sorted by score, and this prior favours early columns."
    else:
        steps = np.diff(profile.mistakes[np.lexsort((profile.mistakes, prior.bits))])
        is_sorted = bool((steps >= 0).all() and steps.any())
        what = "The candidates with the fewest mistakes have the fewest bits."
    if is_sorted:
        yield Note(
            "sorted",
            f"{what} If you arranged that after seeing the scores, the certificate does not "
            "hold: use the uniform prior.",
            serious=len(np.unique(prior.bits)) >= _TELLING_ORDER,
        )


def decided_by_gaps(table: TableInfo, sample: Sample, winner: int) -> Iterator[Note]:
    """Warn of a candidate that lost only because its missing results count as mistakes."""
    if not table.has_gaps:
        return
    gaps, lead = np.zeros((2, len(table.names)))
    for block in sample.blocks():
        if block.unknown is not None:
            gaps += column_totals(block.unknown)
            lead -= column_totals(block.unknown * block.losses[:, [winner]])
        lead += block.totals[winner] - column_totals(block.at_best(slice(None)))
    # A few gaps are as much a candidate's failures as its mistakes are.
    lead[(gaps < max(3, 0.05 * len(sample))) | (sample.totals <= sample.totals[winner])] = 0
    if lead.max() > 1e-9:
        rival = int(lead.argmax())
        yield Note(
            "missing-decides",
            f"{quoted(table.names[rival])} has no sure result for {gaps[rival]:,.0f} of "
            f"{len(sample):,} examples, which count against it. On the others it does better than "
            f"{quoted(table.names[winner])}. Run it on all rows, or fill those cells in as wrong "
            "if it failed there.",
            serious=True,
        )


def constant(table: TableInfo, sample: Sample, winner: int) -> Iterator[Note]:
    """Among marks, a column of one value is more likely a setting, such as a temperature."""
    totals = sample.totals
    if table.cells not in ("marks", "losses") or len(sample) < _TELLING_LEAD:
        return
    if totals[winner] == 0:
        suspect = totals[totals > 0].min(initial=len(sample) / 10) >= _TELLING_LEAD
    else:
        losses = next(sample.blocks(np.array([winner]))).losses
        suspect = not sample.binary and np.ptp(losses) == 0 and losses[0, 0] < 1
    if suspect:
        yield Note(
            "constant",
            f"{quoted(table.names[winner])} has the same mark in every row. If it is a setting or "
            f"a weight, and no candidate, remove it or give it to {option('ignore')}.",
            serious=True,
        )


def never_predicts(table: TableInfo, column: int, matrix: Ints | None) -> Iterator[Note]:
    """Where a class is rare, a candidate that ignores it can still have a high accuracy."""
    if matrix is None or isinstance(table.said, str):
        return
    rows, answers = matrix.sum(axis=1), matrix.sum(axis=0)[:-1]
    if len(ignored := np.flatnonzero((rows > 0) & (answers == 0))):
        classes = listed([table.said.classes[k] for k in ignored.tolist()], most=3)
        yield Note(
            "never-predicts",
            f"{quoted(table.names[column])} never predicts {classes}, the true class of "
            f"{counted(int(rows[ignored].sum()), 'row')}. If those rows matter, use "
            f"{option('measure', 'balanced-accuracy')}, or look at their recall.",
        )
