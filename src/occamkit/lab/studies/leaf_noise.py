"""Does a noise rate per leaf escape the failure, as sections 6.3.4 and 7.1.1 argue?

The columns are the paper's classifiers. The good one errs on any row with the same chance. Junk
columns are right on easy rows and guess on hard ones, so their noise varies by region. A column
costs the bits of its index under Rissanen's prior. Of endlessly many junk columns, the table keeps
the first two, and the first that happens to be right on every row.
"""

import itertools
import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from occamkit.errors import OccamError, quoted
from occamkit.lab.chart import Chart
from occamkit.lab.curves import checked_sizes
from occamkit.lab.evidence import STANDARD_ERRORS, Bench, Claim, Evidence, mean_check
from occamkit.lab.study import Mean, Measured, Progress, Runs, Study, repeat
from occamkit.models.data import Data
from occamkit.models.options import FitOptions
from occamkit.models.splits import Split
from occamkit.models.tree import Tree, classify, leaves
from occamkit.models.trees.methods import method_of
from occamkit.models.trees.methods.leaf_noise import shortest_trees
from occamkit.models.trees.methods.searched import rule_score
from occamkit.models.trees.methods.single import candidates
from occamkit.models.trees.prior import TreePrior
from occamkit.models.trees.search.hull import best_of
from occamkit.models.trees.search.parallel import Effort, Stop
from occamkit.numerics.arrays import Bools, Floats, floats
from occamkit.reading.features.column import Column
from occamkit.theory import entropy
from occamkit.theory.noise import Half
from occamkit.theory.priors import Rissanen
from occamkit.workers import Jobs

P_HARD = 0.6
# With the talk's 0.2, even one rate would code the best tree more briefly than the lucky column.
GOOD_ERROR = 0.28
DEPTH = 2
MOST_ROWS = 10**6

_CODES = ("wallace-patrick", "quinlan-rivest")
_GLOBAL = "one-rate"
_VARIANTS = {
    "endless": ("good", "hard", "junk 1", "junk 2", "lucky"),
    "few": ("good", "hard", "junk 1", "junk 2"),
    "hidden": ("good", "junk 1", "junk 2", "lucky"),
}
_KEPT = "Of endless junk columns, the table keeps the first two and the first without a mistake."
_SETTINGS = {
    "endless": f"{_KEPT} A column says which rows are hard.",
    "few": "There are two junk columns, and a column says which rows are hard.",
    "hidden": f"{_KEPT} No column says which rows are hard.",
}
_HEADINGS = {"error": "True error", "log_loss": "Log loss (bits)", "leaves": "Leaves"}

# A row is the label, whether it is hard, whether the good column errs, and three junk guesses.
_CHANCES = floats([0.5, P_HARD, GOOD_ERROR, 0.5, 0.5, 0.5])
_CELLS = np.array(list(itertools.product([False, True], repeat=len(_CHANCES))))
_MASSES = np.where(_CELLS, _CHANCES, 1 - _CHANCES).prod(axis=1)


def run(
    variant: str = "endless",
    rows: int | Iterable[int] = (30, 100, 300, 1000, 3000),
    trials: int = 100,
    *,
    seed: int = 0,
    jobs: Jobs = -1,
    progress: Progress = None,
    on_compile: Callable[[], None] = lambda: None,
) -> Study:
    if variant not in _VARIANTS:
        raise OccamError(f"There is no variant {quoted(variant)}. Choose {', '.join(_VARIANTS)}.")
    sizes = checked_sizes(rows, MOST_ROWS)
    for leaf_noise in False, True:  # Or every worker would compile them.
        kind = FitOptions(rule="mdl", leaf_noise=leaf_noise)
        method_of(kind).load(kind, 2, on_compile)
    runs = repeat(
        partial(trial, variant),
        sizes,
        trials,
        most_rows=MOST_ROWS,
        seed=seed,
        jobs=jobs,
        progress=progress,
        batch=200,
    )
    setting = (
        f"Trees of depth {DEPTH} by the shortest code. The good column errs {GOOD_ERROR:.0%} of "
        f"the time. Junk columns guess on the {P_HARD:.0%} of rows that are hard, and are right on "
        f"the others. {_SETTINGS[variant]}"
    )
    title = "A noise rate per leaf against one for the whole tree"
    chart = Chart(title, "Rows in the sample", "True error", runs.series(), log_x=True)
    options = {"variant": variant, "seed": seed}
    return Study("leaf-noise", options, setting, _verdict(runs), _HEADINGS, runs, chart)


def trial(variant: str, rows: int, rng: np.random.Generator) -> Measured:
    sample = rng.random((rows, len(_CHANCES))) < _CHANCES
    sample[:, -1] = False  # The lucky column is the one whose every guess was right.
    lucky = _log2_lucky_index(int(sample[:, 1].sum()), rng)
    names = _VARIANTS[variant]
    indices = [lucky if name == "lucky" else math.log2(n) for n, name in enumerate(names, 1)]
    bits = Rissanen().bits(indices)
    every = np.arange(rows)
    serial = Effort(Stop())

    prior = _prior(sample, names, bits, None)
    population = _prior(_CELLS, names, bits, None)
    score = rule_score(prior, "mdl", every)
    mistakes, _, tree = best_of(candidates(prior, every, score, serial), score)
    theta = float(Half().posterior_mean(mistakes, rows))
    said = classify(tree, len(_CELLS), population.passes)
    scores = {_GLOBAL: _scores(population, tree, np.where(said, 1 - theta, theta))}
    for code in _CODES:
        prior = _prior(sample, names, bits, code)
        tree = shortest_trees(prior, every, serial)[0]
        ones = np.empty(len(_CELLS))
        seen = leaves(tree, every, prior.passes)
        cells = leaves(tree, np.arange(len(_CELLS)), population.passes)
        for (_, some, _), (_, reached, _) in zip(seen, cells, strict=True):
            ones[reached] = prior.options.labels_code.probabilities(prior.counts(some))[1]
        scores[code] = _scores(population, tree, ones)
    return scores


def _log2_lucky_index(hard: int, rng: np.random.Generator) -> float:
    """Each later junk column is right on all the hard rows with chance ``2^-hard``."""
    if hard < 50:
        return math.log2(len(_VARIANTS["few"]) + rng.geometric(2.0**-hard))
    return hard + math.log2(rng.exponential())


def _prior(rows: Bools, names: tuple[str, ...], bits: Floats, code: str | None) -> TreePrior:
    label, hard, good_errs, *guesses = rows.T
    values = {"good": label ^ good_errs, "hard": hard}
    for name, errs in zip(("junk 1", "junk 2", "lucky"), guesses, strict=True):
        values[name] = label ^ (hard & errs)
    columns = [Column(name, "boolean", floats(values[name])) for name in names]
    data = Data(columns, label.astype(np.intp), [0, 1], "label", len(names))
    options = FitOptions(
        depth=DEPTH, rule="mdl", certify="code", leaf_noise=code is not None, leaf_code=code
    )
    splits = [Split(name, "is", True) for name in names]
    return TreePrior(
        data, options, np.arange(0), np.arange(len(rows)), splits, bits, np.ones(2, int)
    )


def _scores(population: TreePrior, tree: Tree, ones: Floats) -> dict[str, float]:
    """Exact, as a sum over every kind of row. ``ones`` is the probability given to the label 1."""
    return {
        "error": float(_MASSES @ population.wrong(tree)),
        "log_loss": float(_MASSES @ -np.log2(np.where(population.data.labels, ones, 1 - ones))),
        "leaves": sum(1 for _ in leaves(tree, np.arange(0), population.passes)),
    }


def _verdict(runs: Runs) -> str:
    rows = runs.sizes[-1]
    error, loss = (runs.gap(_CODES[0], _GLOBAL, rows, name) for name in ("error", "log_loss"))
    return (
        f"At {rows:,} rows, a rate per leaf ({_CODES[0]}) has {_compared(error, 'true error')} "
        f"and {_compared(loss, 'log loss')}, against one rate for the whole tree."
    )


def _compared(gap: Mean, what: str) -> str:
    if gap.se is None or abs(gap.value) <= STANDARD_ERRORS * gap.se + 1e-9:
        return f"no clear difference in {what}"
    return f"a {'lower' if gap.value < 0 else 'higher'} {what} (by {abs(gap.value):.3g})"


def escape(bench: Bench) -> Evidence:
    rows = 4000
    trials = 8 if bench.quick else 60
    sizes = [100, 1000, rows] if bench.quick else [30, 100, 300, 1000, rows]
    endless, few, hidden = (
        run(
            variant,
            sizes if variant == "endless" else rows,
            trials,
            seed=bench.seed,
            jobs=bench.jobs,
        )
        for variant in _VARIANTS
    )
    best = P_HARD * GOOD_ERROR
    junk = P_HARD / 2
    even = entropy(best)
    uneven = P_HARD * entropy(GOOD_ERROR)
    predictions = [
        (endless, _GLOBAL, "error", junk, best),
        *((endless, code, "error", best, junk) for code in _CODES),
        (few, _GLOBAL, "error", best, junk),
        (few, _GLOBAL, "log_loss", even, uneven),
        (few, _CODES[0], "log_loss", uneven, even),
        (hidden, _CODES[0], "error", junk, best),
    ]
    checks = [
        mean_check(
            f"{_HEADINGS[measure]} with {rule}, {study.options['variant']}, at {rows:,} rows",
            predicted,
            study.runs.mean(rule, rows, measure),
            tolerance=0.005,
            rival=rival,
        )
        for study, rule, measure, predicted, rival in predictions
    ]
    return Evidence(checks, endless.chart)


CLAIMS = (
    Claim(
        "leaf-noise",
        "Sections 6.3.4 and 7.1.1",
        "A noise rate per leaf escapes, if the tree can tell the regions apart",
        "Trees of depth 2 ask about the paper's classifiers, and about whether a row is hard. With "
        "one noise rate, MDL takes a junk column that was lucky (variant endless). With a rate per "
        "leaf it finds the best tree, as the paper argues. Given few junk columns, one rate finds "
        "that tree too, but has the higher log loss (variant few). The paper's argument needs "
        "trees of any depth: if no column marks the hard rows, a rate per leaf is still fooled at "
        "depth 2 (variant hidden). This problem and its predictions are ours.",
        escape,
        "leaf-noise --rows 4000 --trials 20",
        ours=True,
    ),
)
