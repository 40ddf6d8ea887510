"""Run every claim's experiment, keeping each result so that an interrupted run can resume."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from occamkit.errors import OccamError, nearest, quoted
from occamkit.lab.claims import (
    consistency,
    cures,
    failure,
    guarantees,
    logistic,
    luck,
    misspecification,
    mixtures,
    propositions,
    rate,
    relatives,
    variations,
)
from occamkit.lab.evidence import Bench, Claim, Evidence
from occamkit.lab.studies import intervals, leaf_noise, own_family, regression, scores
from occamkit.records import to_json
from occamkit.spelling import option
from occamkit.storage import write_files
from occamkit.version import __version__

FORMAT = "occamkit.experiment/2"
_READABLE = ("occamkit.experiment/1", FORMAT)  # Format 1 lacks each check's rival, and the duels.
PARTS = {
    "Bayes and MDL fail": (*failure.CLAIMS, *luck.CLAIMS, *rate.CLAIMS),
    "What cannot fail": guarantees.CLAIMS,
    "What changes the failure, and what does not": variations.CLAIMS,
    "How wrong the model must be": (*misspecification.CLAIMS, *consistency.CLAIMS),
    "The model behind the rules": (*propositions.CLAIMS, *logistic.CLAIMS, *mixtures.CLAIMS),
    "Our studies: cures": cures.CLAIMS,
    "Our studies: other versions of MDL": (*relatives.CLAIMS, *leaf_noise.CLAIMS),
    "Our studies: the open questions": (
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


def chosen_claims(keys: Sequence[str]) -> list[Claim]:
    """The claims with these keys, or all of them."""
    known = [claim.key for claim in CLAIMS]
    for key in keys:
        if key not in known:
            raise OccamError(f"Unknown claim {quoted(key)}. {nearest(key, known)}")
    return [claim for claim in CLAIMS if claim.key in keys or not keys]


def findings(claims: Sequence[Claim], bench: Bench, out: Path) -> Iterator[Finding]:
    effort = "quick" if bench.quick else "full"
    origin = {"version": __version__, "quick": bench.quick, "seed": bench.seed}
    for claim in claims:
        name = claim.key if claim.revision == 1 else f"{claim.key}.r{claim.revision}"
        path = out / "experiments" / f"{name}.{effort}.seed{bench.seed}.json"
        stored = read_experiment(path, origin)
        evidence = stored or claim.experiment(bench)
        if not stored:
            record = {"format": FORMAT, **origin, **to_json(evidence)}
            write_files({path: json.dumps(record, allow_nan=False)})
        yield Finding(claim, evidence, resumed=stored is not None)


def read_experiment(path: Path, origin: dict[str, Any]) -> Evidence | None:
    """A stored result, unless it is absent, damaged, or was made in another way than ``origin``."""
    try:
        stored = json.loads(path.read_text("utf-8"))
        if stored["format"] in _READABLE:
            same = all(stored[key] == value for key, value in origin.items())
            return msgspec.convert(stored, Evidence) if same else None
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None
    raise OccamError(
        f"{path} was written by a newer occamkit. Upgrade, or give another folder with "
        f"{option('out')}."
    )
