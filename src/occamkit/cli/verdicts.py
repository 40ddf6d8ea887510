"""How a command ends whose result is a verdict: its text or JSON, its page, and its status."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from occamkit.cli.output import check_outputs, say, show, show_json, with_flags
from occamkit.storage import write_files

if TYPE_CHECKING:
    from occamkit import Route, Watch
    from occamkit.report.verdict_screen import Verdict

_Result = TypeVar("_Result", "Route", "Watch")


def check_page(html: Path | None, inputs: Sequence[Path | str | None]) -> None:
    from occamkit.reading.layout.read import expand

    check_outputs([html], expand([Path(each) for each in inputs if each]))


def conclude(
    found: _Result,
    verdict: Callable[[_Result], "Verdict"],
    page: Callable[[_Result], str],
    html: Path | None,
    explain: bool,
    as_json: bool,
) -> None:
    from occamkit.report.verdict_screen import verdict_screen

    found = with_flags(found)
    if as_json:
        show_json(found.to_dict())
    else:
        show(verdict_screen(verdict(found), explain))
    if html:
        write_files({html: page(found)})
        say(f"Wrote {html}.")
    raise SystemExit(0 if found else 1)
