"""What a metric's name and values say of how to read it, and the errors that ask for the rest."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from occamkit.errors import TableError, counted, quoted
from occamkit.reading import names
from occamkit.reading.options import ReadOptions
from occamkit.spelling import option

_MOST_OFFERED = 40
_HIGHER = re.compile(
    "acc|accuracy|correct(?:ness)?|match|em|qem|f1|precision|recall|faithful(?:ness)?|reward"
    "|relevan(?:t|ce|cy)|grounded(?:ness)?|similarity|utilization|adherence|success|pass(?:ed)?"
    r"|resolved|bleu|chrf|rouge[l\d]?|meteor|ndcg|mrr|coherence|fluency|helpfulness|completeness"
)
_LOWER = re.compile("toxic(?:ity)?|hallucination|sensitivity|bias|wer|cer|perplexity")
# Ratings that are all 1 would pass for perfect marks. MLflow's judges rate from 1 to 5.
_RATINGS = re.compile("ratings?|rubrics?|stars")
_MLFLOW = re.compile(r"/v\d+/score$|/value$")
# These may stand beside a metric's own word, without naming a candidate.
_QUALIFIERS = re.compile(
    "answer|context(?:ual)?|semantic|factual|exact|quasi|prefix|norm|extractive|string|noise|llm"
    r"|non|with(?:out)?|reference|entity|judge|topic|goal|tool|call|scores?|metrics?|is|at|l|\d+"
)
# Beside a metric's own word, these may turn it around. HELM's edit similarity measures copying.
_REVERSING = re.compile(
    "no|not|non|false|fail(?:ed|ure)?|errors?|loss|miss(?:ed|ing)?|wrong|drop|edit"
    "|distance|gap|penalty|violations?"
)
_NO_RESULTS = re.compile("(?:^|_)(?:reason|justification|rationale|threshold|id)$")


class Metric(NamedTuple):
    """A column of results, whose numbers run from ``least`` to ``most``.

    ``higher_is_better`` is None unless the source shows it, as words like "pass" do.
    """

    name: str
    least: float = 0.0
    most: float = 1.0
    higher_is_better: bool | None = None
    has_gaps: bool = False

    @property
    def needs_scale(self) -> bool:
        """Whether it lies outside [0,1] by more than rounding."""
        return self.least < -1e-9 or self.most > 1 + 1e-9

    @property
    def cells(self) -> str | None:
        """How to read its values, if that is plain."""
        if self.higher_is_better is not None:
            return "marks" if self.higher_is_better else "losses"
        words = _words(self.name)
        if _MLFLOW.search(self.name) or _any_of(words, _LOWER, _RATINGS, _REVERSING):
            return None
        return "marks" if _any_of(words, _HIGHER) else None


def _words(name: str) -> list[str]:
    return names.in_words(_MLFLOW.sub("", name)).split("_")


def _any_of(words: Sequence[str], *kinds: re.Pattern[str]) -> bool:
    return any(kind.fullmatch(word) for word in words for kind in kinds)


def whose_metric(name: str) -> str | None:
    """What is left of a name without its metric, or None if it names no metric.

    >>> [whose_metric(name) for name in ("context_recall", "gpt4_f1", "gpt4", "bias_reason")]
    ['', 'gpt4', None, None]
    """
    words = _words(name)
    if _MLFLOW.search(name) or names.folded(name) in names.MARKS:
        return ""
    if not _any_of(words, _HIGHER, _LOWER, _RATINGS) or _NO_RESULTS.search(names.in_words(name)):
        return None
    return "_".join(w for w in words if not _any_of([w], _HIGHER, _LOWER, _RATINGS, _QUALIFIERS))


def metric_words(name: str) -> list[str]:
    """The words that say what is measured.

    ``acc_1`` and ``acc_2`` may be two runs, as may ``llm_correct`` and ``context_correct``.
    """
    words = [word for word in _words(name) if not word.isdigit()]
    return words[-1:] if words[-1:] and words[-1] in names.MARKS - {"score"} else words


def cells_of(metric: Metric, where: str, options: ReadOptions) -> str:
    """Whether the values of the chosen metric are marks or losses."""
    if metric.needs_scale and options.scale is None:
        lower = "" if options.cells else f" If lower is better, add {option('cells', 'losses')}."
        raise TableError(
            f"{where}: {quoted(metric.name)} has values from {metric.least:.4g} to "
            f"{metric.most:.4g}. Give the lowest and the highest that are possible with "
            f"{option('scale')}, as in {option('scale', '1:5')}.{lower}"
        )
    if (cells := options.cells or metric.cells) is None:
        raise TableError(
            f"{where}: nothing says which way {quoted(metric.name)} points. Pass "
            f"{option('cells', 'marks')} if 1 is best, {option('cells', 'losses')} if 0 is best, "
            f"or {option('scale')} for ratings, as in {option('scale', '1:5')} if 5 is best."
        )
    return cells


def how_to_choose(metrics: Sequence[Metric], options: ReadOptions) -> str:
    """Advice that offers these metrics, with every flag that each still needs."""
    metrics = metrics[:_MOST_OFFERED]

    def some(chosen: Sequence[Metric]) -> str:
        if len(chosen) == len(metrics):
            return "Also pass"
        return f"With {offered([each.name for each in chosen])}, also pass"

    said = [f"Choose one with {option('metric')}: {offered([each.name for each in metrics])}."]
    if len(metrics) == 1:
        said = [f"Pass {option('metric', metrics[0].name)}."]
    if options.scale is None and (graded := [each for each in metrics if each.needs_scale]):
        lower = "" if options.cells else f", and {option('cells', 'losses')} if lower is better"
        said.append(
            f"{some(graded)} {option('scale')} with the lowest and the highest possible score, as "
            f"in {option('scale', '1:5')}{lower}."
        )
    unclear = [each for each in metrics if each.cells is None and not each.needs_scale]
    if options.cells is None and unclear:
        said.append(
            f"{some(unclear)} {option('cells', 'marks')} if 1 is best, or "
            f"{option('cells', 'losses')} if 0 is."
        )
    if options.gaps is None and (lacking := [each for each in metrics if each.has_gaps]):
        said.append(
            f"{some(lacking)} {option('gaps', 'wrong')} or {option('gaps', 'skip')}, to say what "
            "a missing result means."
        )
    return " ".join(said)


def several_metrics(where: str, metrics: Sequence[Metric], options: ReadOptions) -> str:
    count = counted(len(metrics), "metric")
    return f"{where} has {count}, which are no rivals. {how_to_choose(metrics, options)}"


def offered(choices: Sequence[str]) -> str:
    """Names for the user to pass, and so never cut short."""
    return ", ".join(quoted(name, 1000) for name in choices)
