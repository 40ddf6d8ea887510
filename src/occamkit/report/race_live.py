"""A race while it runs: a table on a terminal, and a line now and then elsewhere."""

import numpy as np
from rich.console import Group
from rich.text import Text

from occamkit.jobs.race.running import Progress
from occamkit.report.columns import Board, board_lines
from occamkit.report.units import Units
from occamkit.report.words import shortened
from occamkit.scale import Scale

_SHOWN = 10


def progress_line(progress: Progress) -> str:
    standing = progress.standing
    count, length = progress.marks.known.shape
    saved = int((length - standing.left).sum() - length * len(standing.running))
    if len(standing.called) > len(standing.running):  # The baseline runs on.
        saved -= length - int(standing.left[standing.plan.baseline_place])
    return (
        f"Row {standing.rows:,} of {length:,}: {len(standing.running):,} of {count:,} running; "
        f"{progress.marks.calls:,} calls spent, {saved:,} saved."
    )


def leader_line(progress: Progress) -> str:
    ((name, score),) = _leaders(progress, 1).rows
    return f"{progress_line(progress)} {shortened(name, 40)} leads with {score}."


def live_table(progress: Progress, width: int, stopping: bool) -> Group:
    hint = "Ctrl-C stops the race, and shows its result so far."
    if stopping:
        hint = "Stopping."
    table = board_lines(_leaders(progress, _SHOWN), width) if progress.standing.rows else []
    return Group(Text(progress_line(progress)), *table, Text(hint, style="dim"))


def _leaders(progress: Progress, most: int) -> Board:
    standing = progress.standing
    units = Units(Scale() if standing.plan.graded else None)
    rows = [
        [
            standing.plan.names[standing.running[n]],
            units.of_loss(standing.totals[n] / standing.rows),
        ]
        for n in np.argsort(standing.totals, kind="stable")[:most].tolist()
    ]
    return Board(["Still running", units.heading], rows)
