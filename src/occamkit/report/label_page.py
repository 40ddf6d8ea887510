"""The page in which rows are labelled. It holds none of them, but asks for one at a time."""

import string
from collections.abc import Sequence
from typing import NamedTuple

from occamkit.jobs.label.session import Session
from occamkit.reading.sheets.entries import CANNOT_TELL
from occamkit.report.pages import render, script_of

_MOST_BUTTONS = 12
_LETTERS = string.ascii_lowercase.replace("u", "")  # That one undoes.
_DIGITS = "1234567890"


class Page(NamedTuple):
    """The ``policy`` is its Content-Security-Policy. The verdict's bars need inline styles."""

    html: str
    policy: str


def label_page(session: Session) -> Page:
    form, script = session.form, script_of("label.js")
    choices = [each for each in form.choices if each != CANNOT_TELL]
    if all(each.isdecimal() for each in choices):
        choices.sort(key=float)
    is_few = len(choices) <= _MOST_BUTTONS
    allowed = f"script-src 'sha256-{script.digest}'; connect-src 'self'"
    html = render(
        "label.html",
        script=script,
        allowed=allowed,
        columns=form.columns,
        buttons=list(zip(choices, keys_for(choices), strict=True)) if is_few else [],
        searched=[] if is_few else choices,
        cannot_tell=CANNOT_TELL,
        is_judged=session.pool.is_judged,
        scale=session.pool.outcomes.options.units,
        may_end_early=form.plan.kind == "pick",
    )
    policy = (
        f"default-src 'none'; {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return Page(html, policy)


def keys_for(choices: Sequence[str]) -> list[str]:
    """Their initials, if those differ. No key is ever the name of another choice.

    >>> keys_for(["cat", "dog"]), keys_for(["negative", "neutral"]), keys_for(["1", "2", "10"])
    (['c', 'd'], ['1', '2'], ['1', '2', 'a'])
    """
    initials = [each[:1].lower() for each in choices]
    usable = set(_LETTERS + _DIGITS)
    if len(usable.intersection(initials)) == len(choices):
        return initials
    own = usable.intersection(choices)
    has_numbers = any(c in _DIGITS for each in choices for c in each)
    taken = {each.lower() for each in choices}
    spare = (key for key in (_LETTERS if has_numbers else _DIGITS + _LETTERS) if key not in taken)
    return [each if each in own else next(spare) for each in choices]
