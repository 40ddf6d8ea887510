"""A selection and its leaderboard, as Markdown."""

from occamkit.jobs.select.result import Selection
from occamkit.report import leaderboard, verdict
from occamkit.report.markdown import (
    details_part,
    document,
    mends_part,
    name,
    table_part,
    verdict_part,
)


def selection_markdown(found: Selection) -> str:
    board = leaderboard.board(found, found.table, both_limits=True)
    parts = [
        mends_part(found.warnings),
        verdict_part(verdict.headline(found, name), verdict.findings(found, name)),
        table_part(board.headings, board.rows, leaderboard.caption(found), "candidate"),
    ]
    if found.slices:
        board = leaderboard.slice_board(found, leaderboard.worst_slices(found, len(found.slices)))
        caption = "The slices' limits hold together."
        parts.append(table_part(board.headings, board.rows, caption, "slice"))
    parts.append(details_part(found.reading, found.certificate.assumes, found.warnings))
    return document(parts)
