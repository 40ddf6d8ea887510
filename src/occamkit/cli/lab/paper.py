"""``occamkit lab paper``."""

from typing import Annotated

import typer

from occamkit.cli.flags import Json
from occamkit.cli.lab.shared import Folder
from occamkit.cli.output import progress_bar, say, show_json
from occamkit.errors import check_seed
from occamkit.keywords import Cores, Flag, Scheduler, Seed
from occamkit.records import to_json
from occamkit.report.words import printable
from occamkit.storage import write_files
from occamkit.workers import connected


def paper(
    out: Folder,
    quick: Annotated[bool, Flag("Fewer trials: under a minute.")] = False,
    seed: Seed = 0,
    jobs: Cores = -1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Test every claim of the paper, on one page."""
    from occamkit.lab.evidence import Bench
    from occamkit.lab.paper import CLAIMS, findings
    from occamkit.report.paper import paper_page

    check_seed(seed)
    page, found = out / "index.html", []
    try:
        with connected(jobs, scheduler) as workers, progress_bar("Testing the claims") as progress:
            bench = Bench(quick, seed, workers)
            for finding in findings(bench, out):
                found.append(finding)
                progress(len(found) / len(CLAIMS))
    except KeyboardInterrupt:
        say(f"Stopped with {len(found)} of {len(CLAIMS)} experiments kept. Run it again to resume.")
        raise typer.Exit(130) from None
    write_files({page: paper_page(found, bench)})
    if resumed := sum(finding.resumed for finding in found):
        say(f"Reused {resumed} finished experiments from {out / 'experiments'}.")
    if as_json:
        claims = [
            {"key": claim.key, "agrees": evidence.agrees, "checks": to_json(evidence.checks)}
            for claim, evidence, _ in found
        ]
        show_json({"format": "occamkit.paper/1", "page": str(page), "claims": claims})
        return
    doubted = [claim for claim, evidence, _ in found if not evidence.agrees]
    print(f"{len(found) - len(doubted)} of {len(found)} claims agree with experiment.")
    for claim in doubted:
        print(f"Disagrees: {claim.title} ({claim.source}).")
    print(printable(f"Open {page} in a browser."))
