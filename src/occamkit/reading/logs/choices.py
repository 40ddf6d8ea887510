"""Which task, metric or filter to read, and what to call the candidates."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from occamkit.errors import TableError, nearest, quoted
from occamkit.reading.formats.source import Source
from occamkit.reading.metrics import offered
from occamkit.spelling import option

_MOST_SHOWN = 20


class Unchosen(TableError):
    """Logs hold several of a ``kind``, such as tasks. These are the ``choices``."""

    kind = ""
    choices: Sequence[str] = ()

    @classmethod
    def of(cls, kind: str, choices: Sequence[str], wording: str) -> "Unchosen":
        error = cls(wording)
        error.kind, error.choices = kind, choices
        return error

    def with_more(self, needs: Callable[[str], str]) -> TableError:
        """The same error, with the advice that each choice would lead to next, if any."""
        alike: dict[str, list[str]] = {}
        for choice in self.choices[:_MOST_SHOWN]:
            alike.setdefault(needs(choice), []).append(choice)
        more = [
            f"With {offered(some)}, more is needed. {advice}"
            for advice, some in alike.items()
            if advice
        ]
        return TableError(" ".join([self.wording, *more]))


def choose(kind: str, wanted: str | None, found: Iterable[str], where: str) -> str:
    """The name that the flag ``--kind`` asks for, or else the only one there is."""
    names = sorted(set(found))
    if not names:
        raise TableError(f"{where}: no {kind} is recorded for any example.")
    if wanted is None and len(names) > 1:
        raise Unchosen.of(
            kind,
            names,
            f"{where}: there are {len(names):,} {kind}s: {some_of(names)}. "
            f"Choose one with {option(kind)}.",
        )
    if wanted is not None and wanted not in names:
        raise TableError(
            f"{where}: the {kind} {quoted(wanted)} is not there. {nearest(wanted, names)}"
        )
    return names[0] if wanted is None else wanted


def some_of(choices: Sequence[str]) -> str:
    more = f" and {len(choices) - _MOST_SHOWN:,} more" if len(choices) > _MOST_SHOWN else ""
    return offered(choices[:_MOST_SHOWN]) + more


def refuse_flag(kind: str, wanted: str | None, tool: str, where: str) -> None:
    if wanted is not None:
        raise TableError(f"{where}: {tool} logs have no {kind}s. Leave out {option(kind)}.")


def describe(sources: Sequence[Source]) -> str:
    """Some files, as the start of a message."""
    return sources[0].name + (f" and {len(sources) - 1:,} more" if len(sources) > 1 else "")


def name_apart(runs: Sequence[tuple[str, str]]) -> list[str]:
    """A distinct name for each run, from its name and a detail that may tell it from namesakes.

    >>> name_apart([("a", "May"), ("b", "May"), ("a", "June"), ("c", "May"), ("c", "May")])
    ['a (May)', 'b', 'a (June)', 'c', 'c #2']
    """
    namesakes, twins = Counter(name for name, _ in runs), Counter(runs)
    copies: Counter[str] = Counter()
    names: dict[str, None] = {}
    for name, detail in runs:
        base = f"{name} ({detail})" if detail and namesakes[name] > twins[name, detail] else name
        # JSON can spell half a surrogate pair, which nothing can print.
        unique = base = base.encode(errors="replace").decode()
        while unique in names:
            copies[base] += 1
            unique = f"{base} #{copies[base] + 1}"
        names[unique] = None
    return list(names)
