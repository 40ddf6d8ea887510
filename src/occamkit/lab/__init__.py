"""The paper's learning problem, simulated over infinitely many classifiers."""

from occamkit.lab.curves import Curves, Result, run
from occamkit.lab.exporting import export
from occamkit.lab.problems import Problem, problem
from occamkit.lab.studies.own_family import run_family
from occamkit.lab.study import Study

__all__ = ["Curves", "Problem", "Result", "Study", "export", "problem", "run", "run_family"]
