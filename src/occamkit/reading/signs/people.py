"""Columns that name people, sessions or documents, whose rows are drawn together.

They are known by their names and their repeats alone. A test on the results is too weak: it misses
clusters that are strong enough to break a certificate.
"""

from collections.abc import Iterable
from typing import NamedTuple

from occamkit.errors import counted, quoted
from occamkit.notes import Note
from occamkit.numerics.arrays import Ints
from occamkit.reading import meanings
from occamkit.reading.dependence import Dependence
from occamkit.reading.signs.values import Values
from occamkit.spelling import option

CLUSTERS = "clusters"


def names_people(column: Values) -> bool:
    """A yes-or-no ``student`` names nobody, and neither does a measurement."""
    if meanings.fewest_people(column.plain_name) is None:
        return False
    fewest = meanings.fewest_people(column.plain_name, column.words.str.contains(r"\d").all()) or 0
    if column.count < fewest or column.has_fractions:
        return False
    if fewest == 2:
        return True
    is_amount = "_" in column.plain_name and column.numbers is not None  # Such as age_driver.
    return not (is_amount or column.is_yes_or_no or column.has_yes_and_no)


def repeats(column: Values) -> bool:
    return column.count < int(column.known.sum())


def shared_by(column: Values) -> Dependence:
    name = quoted(column.name)
    rows = counted(int(column.known.sum()), "row")
    return Dependence(
        CLUSTERS,
        f"{name} has {counted(column.count, 'value')} in {rows}, so the rows are not independent.",
        f"Keep one row for each {name}, drawn at random.",
    )


class Grouping(NamedTuple):
    """The column to group the rows by, if any, and what to say of it."""

    column: Values | None = None
    dependence: Dependence | None = None
    notes: tuple[Note, ...] = ()


def grouping(
    people: Iterable[Values], given: Ints | None, accept: Iterable[str], keyword: str = "group"
) -> Grouping:
    """Of several columns, the one whose groups hold those of all the others is taken.

    ``given`` are the user's own groups, and ``keyword`` is how Python takes those.
    """
    found = sorted(filter(repeats, people), key=lambda column: column.count)
    if given is not None:
        return Grouping(notes=(*_wider_than(given, found, keyword),))
    if not found:
        return Grouping()
    widest = found[0]
    dependence = shared_by(found[0])
    if CLUSTERS in accept:
        return Grouping(notes=(Note(CLUSTERS, dependence.evidence, serious=True),))
    for other in found[1:]:
        if not widest.follows(other.as_groups()):
            flags = (option("group", each.name, keyword=keyword) for each in (widest, other))
            message = (
                f"Both {quoted(widest.name)} and {quoted(other.name)} repeat, and neither's groups "
                "lie within the other's. Say of which you will meet new ones, with "
                f"{' or '.join(flags)}."
            )
            return Grouping(notes=(Note(CLUSTERS, message, serious=True),))
    done = f"They are grouped by it, and the claim is about an average {quoted(widest.name)}."
    if not widest.known.all():
        done += " A row without one is a group of its own."
    instead = "".join(f"{option('group', each.name, keyword=keyword)} and " for each in found[1:2])
    return Grouping(widest, dependence, (dependence.mend(done, instead),))


def _wider_than(given: Ints, people: Iterable[Values], keyword: str) -> Iterable[Note]:
    """The user's groups may themselves come in clusters, as sessions do by user."""
    for column in people:
        if column.follows(given) and column.count < len(set(given[column.known].tolist())):
            message = (
                f"Several of your groups share one {quoted(column.name)}, so they are not "
                f"independent. Pass {option('group', column.name, keyword=keyword)} instead."
            )
            return [Note(CLUSTERS, message, serious=True)]
    return []
