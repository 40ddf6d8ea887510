"""Priors, noise models, rules and certificates, as pure functions over arrays.

The names listed here are public, and the submodules are not. Equation numbers are those of
Grünwald and Langford, "Suboptimal Behavior of Bayes and MDL in Classification under
Misspecification".
"""

from occamkit.theory.formulas import (
    binomial_bound,
    entropy,
    g,
    hoeffding_bound,
    kl_bound,
    prior_bits,
    score,
)

__all__ = ["binomial_bound", "entropy", "g", "hoeffding_bound", "kl_bound", "prior_bits", "score"]
