"""The results of a study, for the terminal."""

from rich.console import Group
from rich.text import Text

from occamkit.lab.study import Study
from occamkit.report.curves import means_table


def study_screen(study: Study) -> Group:
    return Group(
        Text(study.verdict, style="bold"),
        Text(study.setting),
        Text(),
        means_table(study.to_dict()["results"], study.headings),
        Text(),
        Text("Means over the trials, ± one standard error. This is an experiment, not a proof."),
    )
