"""Which columns are candidates, what they are called, and how many count as tried.

Leaving a column out must never make a certificate look better than it should. So a column that is
left out still counts among those tried, unless its name or its dates show that it never was a
candidate, or the user says so of a column that does not look like one.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from occamkit.errors import TableError, listed
from occamkit.numerics.arrays import Bools, Ints
from occamkit.reading import meanings, names
from occamkit.reading.layout.roles import Sheet, full_names
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.options import ReadOptions

_SCORES = {"score", "margin", "logit", "prob", "proba", "probability"}


class Resemblance(NamedTuple):
    """For each of a sheet's columns, what its cells suggest.

    ``surely``: they are mostly labels, or mostly right-or-wrong marks. ``maybe``: they could be a
    candidate's. ``alike``: they are of the kind that a candidate's would be, right or wrong.
    ``dates``: they are mostly dates.
    """

    surely: Bools
    maybe: Bools
    alike: Bools
    dates: Bools


class ColumnRoles(NamedTuple):
    """Which columns are candidates, which only count as tried, and which are neither.

    The first three partition the sheet's columns. ``named`` were given to ``--ignore``.
    ``rivals`` look like candidates, and are left out only because the user chose others.
    ``lookalikes`` have the very cells of a candidate, whether or not they are kept.
    """

    kept: Bools
    counted: Bools
    dropped: Bools
    named: Bools
    rivals: Bools
    lookalikes: Bools


def choose(
    sheet: Sheet, resemblance: Resemblance, options: ReadOptions, predictions: bool
) -> ColumnRoles:
    measure, described, beside = _by_name(sheet, predictions, options.scores)
    kept = (resemblance.surely | (resemblance.maybe & ~described)) & ~measure & ~beside
    # A description of marks, such as a difficulty, may lie in [0,1] too.
    alike = resemblance.alike if predictions else resemblance.surely
    innocent = ((measure | described) & ~alike) | resemblance.dates | beside
    if sheet.certain:
        kept = np.ones_like(kept)
        innocent = np.zeros_like(kept)
    ignored = _named(sheet, options.ignore)
    rivals = kept & (resemblance.surely | resemblance.alike)
    if options.candidates:
        kept = _chosen(sheet, options.candidates, kept)
    elif not (kept & ~ignored).any():
        kept = resemblance.surely & ~beside
    kept = kept & ~ignored
    if not sheet.certain:
        innocent |= ignored & ~resemblance.alike
        if sheet.first_rows and innocent.any():  # An empty column has yet to show what it is.
            innocent &= sheet.grid.count(~Lexicon.of(sheet.grid.words).missing, sheet.columns) > 0
        for place in np.flatnonzero(ignored).tolist():
            innocent[place] |= names.is_role(
                sheet.grid.names[sheet.columns[place]], names.LABELS[:1]
            )
    return ColumnRoles(
        kept,
        ~kept & ~innocent,
        ~kept & innocent,
        ignored,
        rivals & ~kept & ~ignored,
        rivals & resemblance.surely,
    )


def _by_name(sheet: Sheet, predictions: bool, scores: bool) -> tuple[Bools, Bools, Bools]:
    """The measurements, the descriptions, and the columns that stand beside a candidate's own."""
    measure, described, beside, own = np.zeros((4, len(sheet.columns)), bool)
    others = set().union(*names.IDS, *names.CANDIDATES)
    wanted, unwanted = (names.PREDICTIONS, names.MARKS)[:: 1 if predictions else -1]
    if scores:
        wanted = _SCORES
        unwanted = (names.PREDICTIONS | names.MARKS) - _SCORES
    for place, j in enumerate(sheet.columns.tolist()):
        name = sheet.grid.names[j]
        if not name[-2:].isdigit():  # Spares the wide tables, whose names are numbered.
            plain_name = names.folded(name)
            measure[place] = meanings.is_measure(plain_name) and plain_name not in wanted
            described[place] = meanings.is_description(plain_name) or plain_name in others
            own[place] = plain_name in wanted
            beside[place] = plain_name in unwanted
        beside[place] |= name in sheet.grid.index
    if sheet.owners is not None:  # A file with a column like "correct" is one candidate's.
        owners = np.array(sheet.owners)[sheet.columns]
        beside |= np.isin(owners, owners[own]) & ~own
    return measure, described, beside


def _chosen(sheet: Sheet, given: Sequence[str], likely: Bools) -> Bools:
    """The columns that are named as candidates. A file's name stands for its ``likely`` ones."""
    chosen = np.zeros(len(sheet.columns), bool)
    for name in names.split_names(given, sheet.grid.names):
        found = _named(sheet, [name])
        is_file = not names.matches(name, [*sheet.grid.names, *sheet.called.values()])
        chosen |= found & likely if is_file and (found & likely).any() else found
    return chosen


def _named(sheet: Sheet, given: Sequence[str]) -> Bools:
    """The columns that flags name, by their own names, by their files', or by both."""
    grid = sheet.grid
    chosen = np.zeros(len(sheet.grid.names), bool)
    for name in names.split_names(given, grid.names):
        found = names.matches(name, grid.names) or [
            j for j in names.matches(name, sheet.owners or ()) if grid.names[j] not in grid.index
        ]
        found = found or names.matches(name, full_names(sheet))
        if not (found or sheet.settled or names.matches(name, sheet.headings)):
            names.find(name, [*grid.names, *(sheet.owners or ())], grid.source)
        chosen[found] = True
    return chosen[sheet.columns]


def candidate_names(sheet: Sheet, columns: Ints) -> list[str]:
    """The columns' own names. In joined files, the files' names where those say more."""
    titles = [sheet.grid.names[j] for j in columns.tolist()]
    if sheet.owners is None:
        return titles
    owners = [sheet.owners[j] for j in columns.tolist()]
    uses, shares = Counter(titles), Counter(owners)
    chosen = [
        title
        if uses[title] == 1 and not names.is_role(title, names.VALUES)
        else owner
        if shares[owner] == 1
        else f"{owner}/{title}"
        for title, owner in zip(titles, owners, strict=True)
    ]
    chosen = [sheet.called.get(j, name) for j, name in zip(columns.tolist(), chosen, strict=True)]
    if repeated := [name for name, count in Counter(chosen).items() if count > 1]:
        raise TableError(f"{sheet.grid.source}: two candidates are called {listed(repeated)}.")
    return chosen
