"""Run every claim's experiment, keeping each result so that an interrupted run can resume."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from occamkit.errors import OccamError
from occamkit.lab.claims import cures, failure, guarantees, propositions, relatives, variations
from occamkit.lab.evidence import Bench, Claim, Evidence
from occamkit.lab.studies import intervals, leaf_noise, own_family, regression, scores
from occamkit.records import to_json
from occamkit.spelling import option
from occamkit.storage import write_files
from occamkit.version import __version__

FORMAT = "occamkit.experiment/1"
PARTS = {
    "Bayes and MDL fail": failure.CLAIMS,
    "What cannot fail": guarantees.CLAIMS,
    "What helps, and what does not": (*variations.CLAIMS, *cures.CLAIMS),
    "The model behind the rules": propositions.CLAIMS,
    "Other versions of MDL": (*relatives.CLAIMS, *leaf_noise.CLAIMS),
    "The open questions": (
        *intervals.CLAIMS,
        *regression.CLAIMS,
        *scores.CLAIMS,
        *own_family.CLAIMS,
    ),
}
CLAIMS = tuple(claim for part in PARTS.values() for claim in part)


class Finding(NamedTuple):
    """A claim with its evidence, which is ``resumed`` if an earlier run stored it."""

    claim: Claim
    evidence: Evidence
    resumed: bool


def findings(bench: Bench, out: Path) -> Iterator[Finding]:
    effort = "quick" if bench.quick else "full"
    origin = {"format": FORMAT, "version": __version__, "quick": bench.quick, "seed": bench.seed}
    for claim in CLAIMS:
        path = out / "experiments" / f"{claim.key}.{effort}.seed{bench.seed}.json"
        stored = read_experiment(path, origin)
        evidence = stored or claim.experiment(bench)
        if not stored:
            write_files({path: json.dumps({**origin, **to_json(evidence)}, allow_nan=False)})
        yield Finding(claim, evidence, resumed=stored is not None)


def read_experiment(path: Path, origin: dict[str, Any]) -> Evidence | None:
    """A stored result, unless it is absent, damaged, or was made in another way than ``origin``."""
    try:
        stored = json.loads(path.read_text("utf-8"))
        if stored["format"] == FORMAT:
            same = all(stored[key] == value for key, value in origin.items())
            return msgspec.convert(stored, Evidence) if same else None
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None
    raise OccamError(
        f"{path} was written by a newer occamkit. Upgrade, or give another folder with "
        f"{option('out')}."
    )
