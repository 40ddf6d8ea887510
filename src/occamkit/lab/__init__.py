"""The paper's learning problem, simulated over infinitely many classifiers."""

import sys

from occamkit.lab import study
from occamkit.lab.curves import Curves, Result, run
from occamkit.lab.exporting import export
from occamkit.lab.problems import Problem, problem
from occamkit.lab.studies.own_family import run_family
from occamkit.lab.study import Study

__all__ = ["Curves", "Problem", "Result", "Study", "export", "problem", "run", "run_family"]

sys.modules["occamkit.lab.studies.study"] = study  # Where older pickles look for a Study.
