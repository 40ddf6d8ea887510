"""The page of ``lab paper``."""

from collections.abc import Sequence

from occamkit.lab.evidence import STANDARD_ERRORS, Bench
from occamkit.lab.paper import PARTS, Finding
from occamkit.report.charts import chart_bytes
from occamkit.report.figures import inline_svg
from occamkit.report.pages import render
from occamkit.version import __version__


def paper_page(findings: Sequence[Finding], bench: Bench) -> str:
    charts = {claim.key: evidence.chart for claim, evidence, _ in findings}
    return render(
        "paper.html",
        parts=PARTS,
        evidence={claim.key: evidence for claim, evidence, _ in findings},
        figures={
            key: inline_svg(chart_bytes(chart, "svg"), key, chart.title)
            for key, chart in charts.items()
            if chart
        },
        agreeing=sum(finding.evidence.agrees for finding in findings),
        standard_errors=STANDARD_ERRORS,
        bench=bench,
        version=__version__,
    )
