"""The job itself: outcomes, then a profile, then each rule's pick, then the certificate."""

import hashlib
import math

import numpy as np

from occamkit.certify import cautions
from occamkit.certify.budget import Budget
from occamkit.certify.fresh import FreshRows
from occamkit.certify.means import by_totals
from occamkit.certify.prior import prior_of_table
from occamkit.certify.sample import Sample
from occamkit.certify.slices import Slices
from occamkit.errors import OccamError
from occamkit.notes import ranked
from occamkit.numerics.arrays import Floats, floats
from occamkit.selection.certifying import on_fresh_rows, on_same_rows
from occamkit.selection.estimate import estimate_error
from occamkit.selection.options import SelectOptions
from occamkit.selection.result import Candidate, Selection, Winner
from occamkit.spelling import option
from occamkit.tables.losses.outcomes import TableInfo
from occamkit.tables.names import find
from occamkit.theory.bayes import normalised, posterior
from occamkit.theory.likelihood import chance_error
from occamkit.theory.logistic import evidence
from occamkit.theory.rules import LIKELIHOOD_RULES, RULES, Profile, Settings, least, pick


def decide(
    table: TableInfo, sample: Sample, options: SelectOptions, fresh: FreshRows | None, call: str
) -> Selection:
    """Pick the winner and certify it. ``call`` says how to repeat this, for the notebook view."""
    names, rule, budget = table.names, options.rule, Budget(options.delta)
    baseline = None
    if options.baseline is not None:
        baseline = find(str(options.baseline), names, table.source, "candidate")
    prior, settings = prior_of_table(table, options), options.settings(table.classes)
    slices = Slices.of(table, sample)
    if slices and prior.kind == "learned":
        raise OccamError(
            f"The learned prior sets rows aside, which could empty a slice. Leave out "
            f"{option('by')} or {option('prior', 'learned')}."
        )
    weighed = slices.balanced if slices else sample
    profile = Profile(floats(weighed.totals), prior.bits, len(sample), table.classes)
    upper = by_totals(weighed, budget.plus(prior.bits))
    picks = _picks(profile, settings, upper, weighed.binary)
    weights = None if picks["smp"] is None else posterior(profile, settings)
    margins = table.answers.margins if table.answers and weighed.binary else None
    if margins is not None:
        fit, naming = evidence(margins, settings.noise), options.penalty * prior.bits
        picks["map"] = int(least(naming - fit.log2_peak, profile))
        picks["smp"] = int(least(naming - fit.log2_marginal, profile))
        weights = normalised(naming - fit.log2_marginal)
    winner = picks[rule]
    if winner is None:
        cause = (
            "no candidate beats chance" if weighed.binary else "it needs a plain count of mistakes"
        )
        raise OccamError(
            f"The rule {rule} does not apply, because {cause}. Use {option('rule', 'bound')}."
        )

    notes = [*cautions.fooled(names, picks, profile, upper), *cautions.leakage(table, profile)]
    notes += cautions.decided_by_gaps(table, sample, winner)
    notes += cautions.constant(table, sample, winner)
    notes += slices.lacking(table) if slices else ()
    estimate = None
    if fresh is None:
        said = on_same_rows(table, sample, slices, prior, upper, winner, baseline, options)
        notes += cautions.sorted_by_score(prior, profile)
        # Luck among candidates that are not in the table cannot be resampled.
        whole = prior.tried == len(names) + table.left_out
        if options.estimate and whole and not (table.streamed or slices):
            by = rule if sample.binary or rule != "bound" else "orb"
            estimate = estimate_error(sample.whole(), profile, winner, by, settings, options.seed)
    else:
        said = on_fresh_rows(names, fresh, prior, winner, baseline, budget)
        estimate, notes = said.certificate.error, [*notes, *fresh.notes]

    rows = sample.by_row()
    shares = [None] * len(names) if weights is None else weights.tolist()
    bounds = [None if math.isnan(bound) else bound for bound in said.upper.tolist()]
    columns = (rows.totals, sample.totals / sample.counts, said.bits)
    listed = list(map(Candidate, names, *(column.tolist() for column in columns), bounds, shares))
    best, digest = listed[winner], hashlib.sha256("\0".join(names).encode())
    digest.update(rows.fingerprint())
    return Selection(
        reading=(fresh or table).reading,
        rows=table.rows,
        groups=None if table.groups is None else len(sample),
        streamed=table.streamed,
        candidates=len(names),
        tried=prior.tried,
        cells=table.cells,
        rule=rule,
        prior=prior.name,
        noise=options.noise,
        penalty=float(options.penalty),
        seed=int(options.seed),
        winner=Winner(best.name, best.mistakes, best.error, best.bits),
        certificate=said.certificate,
        estimate=estimate,
        contenders=said.contenders,
        baseline=said.baseline,
        picks={name: None if index is None else names[index] for name, index in picks.items()},
        table=tuple(listed[j] for j in np.lexsort((prior.bits, weighed.totals, upper)).tolist()),
        warnings=ranked([*notes, *table.notes, *cautions.duplicates(names, rows)], options.accept),
        _call=call,
        _digest=digest.hexdigest(),
        measure=said.measure,
        scale=table.options.units,
        by=table.options.by,
        slices=said.slices,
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
