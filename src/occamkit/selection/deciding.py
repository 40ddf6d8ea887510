"""The job itself: outcomes, then a profile, then each rule's pick, then the certificate."""

import hashlib
import math

import numpy as np

from occamkit.certify import cautions
from occamkit.certify.fresh import told_with
from occamkit.certify.options import CertifyOptions
from occamkit.certify.prior import prior_of_table
from occamkit.certify.sample import InMemory, OnDisk
from occamkit.errors import OccamError
from occamkit.numerics.arrays import Floats, floats
from occamkit.selection.certifying import on_fresh_rows, on_same_rows
from occamkit.selection.estimate import estimate_error
from occamkit.selection.result import Candidate, Selection, Winner
from occamkit.spelling import option
from occamkit.tables.losses.outcomes import Outcomes
from occamkit.tables.names import find
from occamkit.tables.stream.streaming import Streamed
from occamkit.theory.bayes import normalised, posterior
from occamkit.theory.likelihood import chance_error
from occamkit.theory.logistic import evidence
from occamkit.theory.rules import LIKELIHOOD_RULES, RULES, Profile, Settings, least, pick


def decide(
    outcomes: Outcomes | Streamed, choices: CertifyOptions, fresh: Outcomes | None, call: str
) -> Selection:
    """``call`` says how to repeat this, for the notebook view."""
    names, rule = outcomes.names, choices.rule
    units = OnDisk(outcomes.spool) if isinstance(outcomes, Streamed) else InMemory.of(outcomes)
    baseline = None
    if choices.baseline is not None:
        baseline = find(str(choices.baseline), names, outcomes.source, "candidate")
    coding, settings = prior_of_table(outcomes, choices), choices.settings(outcomes.classes)
    profile = Profile(floats(units.totals), coding.bits, len(units), outcomes.classes)
    upper = units.upper(coding.bits, choices.delta)
    picks = _picks(profile, settings, upper, units.binary)
    weights = None if picks["smp"] is None else posterior(profile, settings)
    if (
        outcomes.answers is not None
        and (margins := outcomes.answers.margins) is not None
        and units.binary
    ):
        fit, naming = evidence(margins, settings.noise), choices.penalty * coding.bits
        picks["map"] = int(least(naming - fit.log2_peak, profile))
        picks["smp"] = int(least(naming - fit.log2_marginal, profile))
        weights = normalised(naming - fit.log2_marginal)
    winner = picks[rule]
    if winner is None:
        cause = "no candidate beats chance" if units.binary else "it needs losses of just 0 or 1"
        raise OccamError(
            f"The rule {rule} does not apply, because {cause}. Use {option('rule', 'bound')}."
        )

    notes = [*cautions.fooled(names, picks, profile, upper), *cautions.leakage(outcomes, profile)]
    estimate, reading = None, outcomes.reading
    if fresh is None:
        said = on_same_rows(outcomes, units, coding, upper, winner, baseline, choices)
        notes += cautions.sorted_by_score(coding, profile)
        # Luck among candidates that are not in the table cannot be resampled.
        whole = coding.tried == len(names) + outcomes.left_out
        if choices.estimate and whole and isinstance(units, InMemory):
            by = rule if units.binary or rule != "bound" else "orb"
            estimate = estimate_error(units, profile, winner, by, settings, choices.seed)
    else:
        assert isinstance(outcomes, Outcomes)
        said = on_fresh_rows(outcomes, fresh, coding, winner, baseline, choices)
        reading, fresh_notes = told_with(outcomes, fresh)
        estimate, notes = said.certificate.error, notes + fresh_notes

    rows = units
    if isinstance(outcomes, Outcomes) and outcomes.groups is not None:
        rows = InMemory(outcomes.losses, None, None)
    shares = [None] * len(names) if weights is None else weights.tolist()
    bounds = [None if math.isnan(bound) else bound for bound in said.upper.tolist()]
    columns = (rows.totals, units.totals / len(units), said.bits)
    table = list(map(Candidate, names, *(column.tolist() for column in columns), bounds, shares))
    best = table[winner]
    return Selection(
        reading=reading,
        rows=outcomes.rows,
        groups=None if outcomes.groups is None else len(units),
        streamed=isinstance(outcomes, Streamed),
        candidates=len(names),
        tried=coding.tried,
        cells=outcomes.cells,
        rule=rule,
        prior=coding.name,
        noise=choices.noise,
        penalty=float(choices.penalty),
        seed=int(choices.seed),
        winner=Winner(best.name, best.mistakes, best.error, best.bits),
        certificate=said.certificate,
        estimate=estimate,
        contenders=said.contenders,
        baseline=said.baseline,
        picks={name: None if index is None else names[index] for name, index in picks.items()},
        table=tuple(table[j] for j in np.lexsort((coding.bits, units.totals, upper)).tolist()),
        warnings=(*notes, *outcomes.notes, *cautions.duplicates(names, rows)),
        _call=call,
        _digest=_digest(outcomes),
    )


def _picks(
    profile: Profile, settings: Settings, upper: Floats, binary: bool
) -> dict[str, int | None]:
    """Each rule's pick, or None where the rule does not apply."""
    beats_chance = profile.mistakes.min() / profile.rows < chance_error(profile.classes)
    modelled = binary and (beats_chance or settings.noise.ceiling == 1)
    picks: dict[str, int | None] = {"bound": int(least(upper, profile))}
    for rule in RULES:
        if rule in LIKELIHOOD_RULES and not modelled:
            picks[rule] = None
        elif rule not in picks:
            picks[rule] = int(pick(rule, profile, settings))
    return picks


def _digest(outcomes: Outcomes | Streamed) -> str:
    digest = hashlib.sha256("\0".join(outcomes.names).encode())
    if isinstance(outcomes, Streamed):
        digest.update(outcomes.spool.digest)
        return digest.hexdigest()
    losses = outcomes.losses
    digest.update(
        np.packbits(losses.astype(bool, copy=False)).data
        if losses.dtype == bool
        else np.ascontiguousarray(losses).data
    )
    return digest.hexdigest()
