"""``occamkit demo``."""

import contextlib
import shlex
from pathlib import Path

from occamkit.cli.flags import Json
from occamkit.cli.output import say
from occamkit.cli.select import select

_TABLE = Path(__file__).parent.parent / "data" / "digits_sweep.csv"


def demo(as_json: Json = False) -> None:
    """Run select on a real hyper-parameter sweep."""
    table = _TABLE
    with contextlib.suppress(ValueError):
        table = _TABLE.relative_to(Path.cwd())
    tell = say if as_json else print
    tell("We tried 100 settings of an SVM on handwritten digits. How good is the best?")
    tell(f"$ occamkit select {shlex.quote(str(table))}{' --json' if as_json else ''}")
    tell("")
    select([table], as_json=as_json)
