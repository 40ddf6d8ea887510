"""``occamkit lab``."""

import typer

from occamkit.cli.flags import add_commands
from occamkit.cli.lab.family import family
from occamkit.cli.lab.paper import paper
from occamkit.cli.lab.problem import export, run
from occamkit.cli.lab.studies import intervals, leaf_noise, regression, scores

app = typer.Typer(no_args_is_help=True, help="Watch Bayes and MDL overfit, as the paper proves.")
add_commands(app, run, export, paper, family, intervals, regression, scores, leaf_noise)
