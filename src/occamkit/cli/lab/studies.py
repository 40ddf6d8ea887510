"""The commands that each run one study with a problem of its own."""

from functools import partial
from typing import Annotated, Any

from occamkit.cli.flags import flags_of, takes
from occamkit.cli.lab.shared import Sizes, Trials, parse_sizes, present
from occamkit.cli.output import say_compiling
from occamkit.keywords import Flag

_SPREAD = "Noise in a score: the standard deviation of ln size, 0 to 2."
_CONTRAST = "How many times larger informed scores are on easy rows, to 100."
_VARIANTS = "endless, few (junk columns) or hidden (hard rows)."
_study = takes(after=flags_of(present))


@_study
def intervals(
    rows: Sizes = "500,1000,2000,3000,4000",
    trials: Trials = 20,
    intervals: Annotated[int, Flag("Intervals in the true labelling.", "N")] = 100,
    flip: Annotated[float, Flag("The chance that a label is flipped.", "P")] = 0.2,
    **given: Any,
) -> None:
    """Compare the rules on noisy intervals of one real feature."""
    from occamkit.lab.studies.intervals import run

    present(partial(run, parse_sizes(rows), trials, intervals=intervals, flip=flip), **given)


@_study
def regression(
    rows: Sizes = "25,50,100,150,250",
    trials: Trials = 20,
    covariates: Annotated[int, Flag("Covariates in the largest model.", "N")] = 50,
    p_easy: Annotated[float, Flag("The share of rows at the origin.", "P")] = 0.5,
    **given: Any,
) -> None:
    """Compare Bayes and SafeBayes on a wrong linear model."""
    from occamkit.lab.studies.regression import run

    present(partial(run, parse_sizes(rows), trials, covariates=covariates, p_easy=p_easy), **given)


@_study
def scores(
    rows: Sizes = "30,100,300,1000",
    trials: Trials = 100,
    spread: Annotated[float, Flag(_SPREAD, "S")] = 0.5,
    contrast: Annotated[float, Flag(_CONTRAST, "C")] = 10.0,
    good_error: Annotated[float, Flag("The good classifier's true error.", "MU")] = 0.2,
    bad_error: Annotated[float, Flag("The bad classifiers' true error.", "MU2")] = 0.3,
    **given: Any,
) -> None:
    """Test whether the failure extends to real-valued scores."""
    from occamkit.lab.studies.scores import run

    study = partial(run, parse_sizes(rows), trials, spread=spread, contrast=contrast)
    present(partial(study, good_error=good_error, bad_error=bad_error), **given)


@_study
def leaf_noise(
    variant: Annotated[str, Flag(_VARIANTS, "NAME")] = "endless",
    rows: Sizes = "30,100,300,1000,3000",
    trials: Trials = 100,
    **given: Any,
) -> None:
    """Test whether a noise rate per leaf escapes the failure."""
    from occamkit.lab.studies.leaf_noise import run

    present(partial(run, variant, parse_sizes(rows), trials, on_compile=say_compiling), **given)
