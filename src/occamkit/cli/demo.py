"""``occamkit demo``."""

import contextlib
import shlex
from pathlib import Path

from occamkit.cli.flags import Explain, Json
from occamkit.cli.output import say
from occamkit.cli.select import select

_TABLE = Path(__file__).parent.parent / "data" / "digits_sweep.csv"


def demo(explain: Explain = False, as_json: Json = False) -> None:
    """Run select on a real hyper-parameter sweep."""
    table = _TABLE
    with contextlib.suppress(ValueError):
        table = _TABLE.relative_to(Path.cwd())
    tell = say if as_json else print
    tell("We tried 100 settings of an SVM on handwritten digits. How good is the best?")
    words = ["occamkit", "select", str(table)]
    if explain:
        words.append("--explain")
    if as_json:
        words.append("--json")
    tell(f"$ {shlex.join(words)}")
    tell("")
    select([table], explain=explain, as_json=as_json)
