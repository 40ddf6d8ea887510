"""How the names of columns are tidied and matched, and those that give a column its role."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from occamkit.errors import TableError, listed, nearest, quoted

# Within a role, a name in an earlier tier is taken before one in a later tier.
LABELS = (
    {"label", "labels", "true_label", "gold_label", "y_true", "ground_truth", "truth", "gold"},
    {"target", "y", "class", "true_class", "expected", "actual", "reference", "correct_answer"},
)
IDS = (
    {"id"},
    {f"{what}_id" for what in ("row", "example", "sample", "instance", "doc", "item", "question")}
    | {"qid", "uid", "uuid"},
    {"task_id", "image_id", "test_id", "problem_id"},
    {"index", "idx", "row", "#"},
)
CANDIDATES = (
    {"candidate"},
    {"model", "model_name", "model_id", "system", "classifier", "method", "variant", "config"},
    {"prompt", "prompt_id", "provider"},
)
PREDICTIONS = {"prediction", "pred", "predicted", "y_pred", "predicted_label"}
MARKS = {"mark", "score", "correct", "is_correct", "passed", "loss", "resolved", "success"}
VALUES = (PREDICTIONS | {"value"}, MARKS | {"result", "output", "answer"})
ATTEMPTS = {"attempt", "epoch", "repeat", "repetition", "trial", "run", "retry"}
TRAINING_SEEDS = {"seed", "random_seed", "random_state", "train_seed", "init_seed", "run_seed"}
SEEDS = TRAINING_SEEDS | {"rollout", "rep"}
TOTALS = {
    *("total", "totals", "grand_total", "sum", "mean", "average", "avg", "overall", "count"),
    *("accuracy", "acc", "error", "errors", "error_rate", "pass_rate", "score", "mistakes"),
    *("summe", "gesamt", "mittelwert", "moyenne", "total_correct", "correct"),
    *("std", "stdev", "stddev", "sd", "median", "min", "max", "rate", "all"),
}
_HUMPS = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SEPARATORS = re.compile(r"[\W_]+")
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__|\.\.\.\d+")


def cleaned(name: str) -> str:
    """A name as it is shown: composed, without the spaces around it. No name becomes empty."""
    name = name.strip() if name.isascii() else _visible(name)
    return "" if _UNNAMED.fullmatch(name) else name


def _visible(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().strip("\ufeff\u200b").strip()


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """A name as it is matched, whatever its letter case and separators.

    >>> folded(" Ground-Truth "), folded("Latency (ms)")
    ('ground_truth', 'latency_ms')
    """
    name = unicodedata.normalize("NFKC", name).casefold().strip()
    return _SEPARATORS.sub("_", name).strip("_") or name


def in_words(name: str) -> str:
    """A name as its meaning is read: folded, and with the words of camel case apart.

    >>> in_words("fullVisitorId"), in_words("PatID")
    ('full_visitor_id', 'pat_id')
    """
    return folded(_HUMPS.sub("_", name))


def is_role(name: str, *roles: Sequence[set[str]]) -> bool:
    return any(folded(name) in tier for role in roles for tier in role)


def matches(wanted: str, names: Sequence[str]) -> list[int]:
    """Where a name is, as written or else in any letter case."""
    name = cleaned(wanted)
    plain_name = folded(wanted)
    exact = [j for j, each in enumerate(names) if each == name]
    return exact or [j for j, each in enumerate(names) if folded(each) == plain_name]


def find(wanted: str, names: Sequence[str], source: str, what: str = "column") -> int:
    """The one place of a name that the user gave."""
    found = matches(wanted, names)
    if not found:
        raise TableError(f"{source} has no {what} {quoted(wanted)}. {nearest(wanted, names)}")
    if len(found) > 1:
        raise TableError(
            f"{source}: {quoted(wanted)} could be {listed([names[j] for j in found])}."
        )
    return found[0]


def split_names(given: Sequence[str], names: Sequence[str]) -> list[str]:
    """Names from flags that may each list several with commas, unless a name has those commas."""
    return [
        part
        for each in given
        for part in ([each] if "," not in each or matches(each, names) else each.split(","))
    ]


def places(given: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where the names from some flags are, passing over those that are not there."""
    return [j for name in split_names(given, names) for j in matches(name, names)]


def as_written(header: Iterable[str]) -> dict[str, str]:
    """The names that ``cleaned`` changes, by what it makes of them."""
    return {name: raw for raw in header if (name := cleaned(raw)) and name != raw}
