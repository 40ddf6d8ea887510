"""``occamkit lab paper``."""

from typing import Annotated

from occamkit.cli.flags import Json
from occamkit.cli.lab.shared import Folder
from occamkit.cli.output import progress_bar, say, show_json
from occamkit.errors import check_seed
from occamkit.keywords import Cores, Flag, Scheduler, Seed
from occamkit.report.words import printable
from occamkit.storage import write_files
from occamkit.workers import connected

_ONLY = "Test just this claim, such as theorem-3. May be repeated."


def paper(
    out: Folder,
    quick: Annotated[bool, Flag("Fewer trials: under a minute.")] = False,
    only: Annotated[list[str] | None, Flag(_ONLY, "KEY")] = None,
    seed: Seed = 0,
    jobs: Cores = -1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Test every claim of the paper, on one page."""
    from occamkit.lab.evidence import Bench
    from occamkit.lab.paper import chosen_claims, findings
    from occamkit.report.paper import paper_json, paper_page, paper_text

    check_seed(seed)
    claims = chosen_claims(only or ())
    page = out / "index.html"
    found = []
    try:
        with connected(jobs, scheduler) as workers, progress_bar("Testing the claims") as progress:
            bench = Bench(quick, seed, workers)
            for finding in findings(claims, bench, out):
                found.append(finding)
                progress(len(found) / len(claims))
    except KeyboardInterrupt:
        say(f"Stopped with {len(found)} of {len(claims)} experiments kept. Run it again to resume.")
        raise SystemExit(130) from None
    write_files({page: paper_page(found, bench)})
    if resumed := sum(finding.resumed for finding in found):
        say(f"Reused {resumed} finished experiments from {out / 'experiments'}.")
    if as_json:
        show_json({"format": "occamkit.paper/1", "page": str(page), **paper_json(found)})
        return
    print(paper_text(found, bench))
    print(printable(f"Open {page} in a browser."))
