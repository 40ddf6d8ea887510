"""What a column's name says about it."""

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
SEEDS = {"seed", "rollout", "rep"}
SPLIT_FLAGS = {"train", "is_train", "in_train", "is_training", "is_test", "in_test"}
TOTALS = {
    *("total", "totals", "grand_total", "sum", "mean", "average", "avg", "overall", "count"),
    *("accuracy", "acc", "error", "errors", "error_rate", "pass_rate", "score", "mistakes"),
    *("summe", "gesamt", "mittelwert", "moyenne", "total_correct", "correct"),
    *("std", "stdev", "stddev", "sd", "median", "min", "max", "rate", "all"),
}

# A measurement is never a prediction or a mark, whatever its values look like.
_MEASURES = re.compile(
    r"(?:.*_)?(?:latency|latencies|duration|elapsed|runtime|time|timestamp|date|datetime|ms|secs?"
    r"|seconds|tokens|cost|usd|confidence|difficulty)(?:_s)?"
    r"|(?:latency|duration|elapsed)_.*|(?:created|updated|started|finished|completed)(?:_at|_on)?"
    r"|seed|fold|weight|length|prob|proba|probability"
    r"|total|sum|mean|average|avg|overall|(?:any|all)_(?:correct|pass|passed)"
)
# These describe an example, but could also be what someone calls a candidate.
_DESCRIPTIONS = re.compile(
    r"(?:.*_)?(?:question|sentence\d?|url|path)|(?:source|original|clean)_text"
    r"|(?:label|class|target|gold)_(?:text|name|str)"
    r"|(?:raw_)?(?:prompt|input|query|context|passage|premise|hypothesis|review|tweet|document"
    r"|instruction|problem|title|content|message|choices|options|explanation|rationale|reasoning"
    r"|question|sentence|text|notes?|comments?|remarks?|description)(?:_text)?"
    r"|category|subject|topic|source|split|subset|task|dataset|language|lang|domain|repo"
    r"|repository|file|filename|image|author|user|name|group|cluster"
)
_KEYS = re.compile(
    r".*_id|(?:question|problem|prompt|task|case|item|sample|example|row|obs)_?(?:id|no|idx|index)"
    r"|example"
)
# These hold the example itself. Those below may instead differ by candidate for one example.
_QUESTIONS = re.compile(
    r"(?:.*_)?(?:question|sentence\d?)|(?:raw_)?(?:question|problem|query|sentence|premise|hypothesis"
    r"|review|tweet|utterance|instruction|image|filename)(?:_text)?"
)
_GIVEN = re.compile(r"(?:raw_)?(?:prompt|input|text)(?:_text)?|(?:.*_)?(?:url|path)")
_OF_A_CANDIDATE = re.compile(r"(?:^|_)(?:pred|predicted|prediction|model|generated|output)(?:_|$)")
# Rows that share one of these are drawn together. Rows that share a category are not.
_SOURCES = re.compile(
    r"(?:.*_)?(?:user|person|patient|author|speaker|writer|customer|client|account|student|annotator"
    r"|rater|worker|participant|household|doc|document|article|paper|passage|paragraph|story|file"
    r"|video|recording|conversation|dialog|dialogue|session|thread)(?:_?(?:id|name|no))?"
    r"|context|title|cluster|pid|(?:site|hospital|clinic|school)(?:_id)?"
)
_CATEGORIES = re.compile(
    r"(?:.*_)?(?:(?:sub)?category|class|label|topic|type|kind|tag|level|difficulty|genre|intent|language"
    r"|lang|domain|region|country)(?:_?(?:id|name))?"
    r"|(?:.*_)?(?:subject|source|split|subset|task|dataset|repo|repository|group)(?:_name)?"
)
_TRAINING = re.compile("train(?:ing)?(?:set|data)?")
_TESTING = re.compile(
    "(?:test|testing|val|valid|validation|dev|eval|holdout|heldout|unseen)(?:set|data)?"
)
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


def is_role(name: str, *roles: Sequence[set[str]]) -> bool:
    return any(folded(name) in tier for role in roles for tier in role)


def is_measure(fold: str) -> bool:
    return fold in ATTEMPTS or _MEASURES.fullmatch(fold) is not None


def is_description(fold: str) -> bool:
    return is_key(fold) or _DESCRIPTIONS.fullmatch(fold) is not None


def is_key(fold: str) -> bool:
    """Whether a column probably says which example, or which cluster of them, a row is about."""
    return _KEYS.fullmatch(fold) is not None


def is_question(fold: str, or_prompt: bool = True) -> bool:
    named = _QUESTIONS.fullmatch(fold) or (or_prompt and _GIVEN.fullmatch(fold))
    return bool(named and not _OF_A_CANDIDATE.search(fold))


def is_source(fold: str) -> bool:
    """Whether a column names people, documents or the like."""
    return bool(_SOURCES.fullmatch(fold)) or (is_key(fold) and not is_category(fold))


def is_category(fold: str) -> bool:
    return bool(_CATEGORIES.fullmatch(fold) and not _OF_A_CANDIDATE.search(fold))


def split_of(name: str) -> str | None:
    """Whether a name, or a path, speaks of the rows for training or of those for testing.

    >>> split_of("runs/trainset_v2"), split_of("Holdout"), split_of("pretrained")
    ('train', 'test', None)
    """
    words = re.split("[^a-z]+", name.lower())
    if any(map(_TRAINING.fullmatch, words)):
        return "train"
    return "test" if any(map(_TESTING.fullmatch, words)) else None


def matches(wanted: str, names: Sequence[str]) -> list[int]:
    """Where a name is, as written or else in any letter case."""
    name, fold = cleaned(wanted), folded(wanted)
    exact = [j for j, each in enumerate(names) if each == name]
    return exact or [j for j, each in enumerate(names) if folded(each) == fold]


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
