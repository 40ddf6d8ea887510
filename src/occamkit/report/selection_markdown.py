"""A selection and its leaderboard, as Markdown."""

from occamkit.jobs.select.result import Selection
from occamkit.report import leaderboard, verdict
from occamkit.report.markdown import details_lines, mend_lines, name, table_lines


def selection_markdown(found: Selection) -> str:
    lines = [*mend_lines(found.warnings), f"### {verdict.headline(found, name)}", ""]
    lines += (f"- **{word}:** {said}" for word, said in verdict.findings(found, name))
    board = leaderboard.board(found, found.table, both_limits=True)
    lines += [*table_lines(board.headings, board.rows), leaderboard.caption(found)]
    if found.slices:
        board = leaderboard.slice_board(found, leaderboard.worst_slices(found, len(found.slices)))
        lines += [*table_lines(board.headings, board.rows), "The slices' limits hold together."]
    return "\n".join(
        lines + details_lines(found.reading, found.certificate.assumes, found.warnings)
    )
