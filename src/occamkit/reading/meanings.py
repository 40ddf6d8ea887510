"""What a column's name says about its cells: that they are people, times, splits or the like.

A ``plain_name`` is a name as ``names.folded`` or ``names.in_words`` gives it.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from occamkit.reading.names import ATTEMPTS, LABELS, TRAINING_SEEDS, VALUES, in_words, is_role

CONFIDENCES = {"confidence", "conf", "prob", "proba", "probability", "score", "margin", "entropy"}

# A measurement is never a prediction or a mark, whatever its values look like.
_MEASURES = re.compile(
    r"(?:.*_)?(?:latency|latencies|duration|elapsed|runtime|time|timestamp|date|datetime|ms|secs?"
    r"|seconds|tokens|cost|usd|confidence|difficulty)(?:_s)?"
    r"|(?:latency|duration|elapsed)_.*|(?:created|updated|started|finished|completed)(?:_at|_on)?"
    r"|(?:is|in)_(?:train|training|test)|fold|weight|length|prob|proba|probability"
    r"|total|sum|mean|average|avg|overall|(?:any|all)_(?:correct|pass|passed)"
)
# These describe an example, but could also be what someone calls a candidate.
_DESCRIPTIONS = re.compile(
    r"(?:.*_)?(?:question|sentence\d?|url|path)|(?:source|original|clean)_text"
    r"|(?:label|class|target|gold)_(?:text|name|str)"
    r"|(?:raw_|user_)?(?:prompt|input|query|context|passage|premise|hypothesis|review|tweet|document"
    r"|instruction|problem|title|content|message|choices|options|explanation|rationale|reasoning"
    r"|question|sentence|text|notes?|comments?|remarks?|description)(?:_text)?"
    r"|category|subject|topic|source|split|subset|task|dataset|language|lang|domain|repo"
    r"|repository|file|filename|image|author|user|name|group|cluster|site|hospital|clinic|school|batch"
)
_KEYS = re.compile(
    r".*_id|(?:question|problem|prompt|task|case|item|sample|example|row|obs)_?(?:id|no|idx|index)"
    r"|example"
)
_NAMES = re.compile(
    r".*name|(?:.*_)?(?:test|case|testcase|nodeid|key|title|slug|hash|scenario|file)"
)
# These hold the example itself. Those below may instead differ by candidate for one example.
_QUESTIONS = re.compile(
    r"(?:.*_)?(?:question|sentence\d?)|(?:raw_)?(?:question|problem|query|sentence|premise|hypothesis"
    r"|review|tweet|utterance|instruction|image|filename)(?:_text)?"
    r"|(?:comment|post|message|email|article|doc|document|ticket|note)_(?:text|body)"
)
_GIVEN = re.compile(
    r"(?:raw_|user_|model_|llm_)?(?:prompt|input)(?:_text)?|(?:raw_|user_)?text|(?:.*_)?(?:url|path)"
)
_OF_A_CANDIDATE = re.compile(
    r"(?:^|_)(?:pred|predicted|prediction|model(?!_input|_prompt)|generated|output)(?:_|$)"
)
_REFERENCES = re.compile(r"(?:expected|reference|gold|ideal)_.*")
# Rows that share one of these are drawn together. Rows that share a topic are not.
_PEOPLE = (
    "user|person|patient|author|speaker|writer|customer|student|annotator|rater|participant"
    "|respondent|employee|reviewer|visitor|passage|paragraph|conversation|dialog|dialogue"
)
# These may name a few kinds instead, as in client=ios or document=invoice.
_OR_KINDS = "client|session|doc|document"
# These may as well be a kind or a count, as in account=savings or household=3.
_MAYBE_PEOPLE = (
    "account|household|member|player|driver|worker|article|paper|story|file|video|recording"
    "|thread|chat|context|email"
)
_AN_ID = "_?(?:id|uuid|guid|ref|name|no|nr|nbr|num|number|key|hash|code|idx|index)"
_PERSONAL_IDS = re.compile(
    rf"(?:.*_)?(?:(?:{_PEOPLE}|{_OR_KINDS}|{_MAYBE_PEOPLE}){_AN_ID}(?:_hash(?:ed)?)?"
    r"|(?:u?subj|subject|pat|pt|cust|usr|emp)_?(?:id|no)|mrn)"
)
_NOT_A_NAME = re.compile(r"(?:.*_)?(?:is|has|n|num|per|of|by|as|on|since|new|total|count)_.*")
_TOPICS = re.compile(
    r"(?:.*_)?(?:(?:sub)?category|class|label|topic|type|kind|tag|level|difficulty|genre|intent"
    r"|language|lang|locale|domain|region|country)(?:_?(?:id|name))?"
    r"|(?:.*_)?(?:source|split|subset|task|dataset|benchmark)(?:_name)?|.*_group(?:_name)?"
)
# New ones may be met, as with people, or these may be all, as with topics.
_CLUSTERS = re.compile(
    r"(?:.*_)?(?:subject|site|hospital|clinic|school|center|centre|family|cluster|batch|repo"
    r"|repository)(?:_?(?:id|name|no))?|group(?:_?(?:id|name))?|title|pid"
    r"|(?:created|written|submitted|labell?ed|rated)_by|.*_(?:uuid|guid|ref)"
)
_FOLDS = re.compile(r"(?:(?:cv|k|outer|test|val|oof)_?)?fold(?:_?(?:id|no|num|number|idx|index))?")
_NUMBERED_SPLITS = re.compile(r"(?:(?:cv_?)?split|.*_k?fold)(?:_?(?:id|no|idx|index))?|cv|resample")
_PART = "(?:train|training|test|testing|val|validation|holdout|heldout|eval)"
_SPLIT_FLAGS = re.compile(
    rf"train|(?:is|in|used_for|used_in|for)_{_PART}(?:_(?:set|data|split))?|{_PART}_(?:mask|flag)"
)
_SPLITS = re.compile(r".*split.*|set|subset|partition|part|phase|stage|usage|dataset|data_set")
_ROW_TIMES = re.compile(
    r"(?:(?:event|record|row|log|entry|observation|obs|request|transaction|snapshot|creation)_?)?"
    r"(?:date|time|timestamp|datetime|date_time)(?:_(?:utc|ms|s))?|ts|ds|dt"
    r"|(?:created|logged|recorded|observed|inserted)(?:_?(?:at|on|date|time))?"
)
_PERIODS = re.compile(
    r"(?:.*_)?(?:timestamp|date|ts)(?:_(?:utc|ms|s))?|.*_at"
    r"|year|quarter|(?:year_?)?(?:month|week)|yyyymm(?:dd)?|day"
)
_BIRTHS = re.compile(r"birth|born|(?:^|_)dob(?:_|$)")
# What a candidate wrote, or what was made of it. Such a column follows the losses by its nature.
_OF_A_RESULT = re.compile(
    r"(?:^|_)(?:pred|predicted|predictions?|model|generated|outputs?|responses?|completions?"
    r"|answers?|errors?|exception|status|reason|reasoning|explanation|rationale|feedback|verdict"
    r"|label|target|gold|reference|expected|scores?|rating|grade|results?|correct|notes?"
    r"|comments?|remarks?|rank|steps|turns)(?:_|$)"
)
_SETTINGS = re.compile(
    r"(?:(?:run|eval|model|generation|training)[-_])?(?:config(?:uration)?|settings|args|arguments"
    r"|(?:h|hyper)?param(?:eter)?s|meta(?:data)?|info|summary|metrics|stats|manifest)\..*"
)
_JUDGEMENTS = re.compile(
    r"(?:^|_)(?:judge[ds]?|judge?ment|grader?|critique|reason|reasoning|explanation|rationale"
    r"|feedback|verdict|scores?|rating|marks?|correct|passed|conf|confidence|probs?|logprobs?)(?:_|$)"
)
_REPLIES = re.compile(
    r"(?:^|_)(?:pred|predictions?|outputs?|responses?|completions?|answers?|reply|replies|text"
    r"|generated|generation|summary|translation|solution)(?:_|$)"
)
_TRAINING = re.compile("train(?:ing)?(?:set|data)?")
_TESTING = re.compile(
    "(?:test|testing|val|valid|validation|dev|eval|holdout|heldout|unseen|oot|oos)(?:set|data)?"
)


def is_measure(plain_name: str) -> bool:
    return (
        plain_name in ATTEMPTS
        or plain_name in TRAINING_SEEDS
        or _MEASURES.fullmatch(plain_name) is not None
    )


def is_description(plain_name: str) -> bool:
    return is_key(plain_name) or _DESCRIPTIONS.fullmatch(plain_name) is not None


def is_key(plain_name: str) -> bool:
    """Whether a column probably says which example, or which cluster of them, a row is about."""
    return _KEYS.fullmatch(plain_name) is not None


def is_name(plain_name: str) -> bool:
    """Whether a column is named as if it held the names or the keys of things."""
    return is_key(plain_name) or _NAMES.fullmatch(plain_name) is not None


def is_question(plain_name: str, or_prompt: bool = True) -> bool:
    if _OF_A_CANDIDATE.search(plain_name):
        return False
    if or_prompt and _GIVEN.fullmatch(plain_name):
        return True
    return _QUESTIONS.fullmatch(plain_name) is not None


def is_asked(name: str) -> bool:
    """Whether a column holds the example, or a part of it such as its choices."""
    plain_name = in_words(name)
    return is_question(plain_name) or plain_name in ("choices", "options", "context", "passage")


@lru_cache(maxsize=4096)
def fewest_people(plain_name: str, numbered: bool = True) -> int | None:
    """How many values a column needs for its name to mean people, sessions or documents.

    ``numbered`` says that its values have digits, as few kinds of thing do.

    >>> [fewest_people(name) for name in ("patient_id", "student", "household", "n_user", "task")]
    [2, 3, 10, None, None]
    >>> fewest_people("client"), fewest_people("client", False), fewest_people("tobacco_user")
    (3, 10, 10)
    """
    if _NOT_A_NAME.fullmatch(plain_name) or _OF_A_CANDIDATE.search(plain_name):
        return None
    if _PERSONAL_IDS.fullmatch(plain_name):
        return 2
    if re.fullmatch(f"{_PEOPLE}|{_OR_KINDS}" if numbered else _PEOPLE, plain_name):
        return 3
    return (
        10
        if re.fullmatch(f"(?:.*_)?(?:{_PEOPLE}|{_OR_KINDS}|{_MAYBE_PEOPLE})", plain_name)
        else None
    )


def with_nested_people(record: Mapping[Any, Any]) -> dict[Any, Any]:
    """A record, with any fields one level down that name people, as ``metadata.user_id``."""
    nested = {
        f"{outer}.{key}": value
        for outer, inner in record.items()
        if isinstance(inner, Mapping)
        for key, value in inner.items()
        if fewest_people(in_words(f"{outer}.{key}")) and key not in record
    }
    return {**record, **nested}


def may_name_rows(plain_name: str) -> bool:
    """Whether a column may say which example a row is, or whose."""
    return is_name(plain_name) or is_question(plain_name) or fewest_people(plain_name) is not None


def is_topic(plain_name: str) -> bool:
    return bool(_TOPICS.fullmatch(plain_name) and not _OF_A_CANDIDATE.search(plain_name))


def is_cluster(plain_name: str) -> bool:
    """Whether a column names things of which new ones may be met, such as sites or products."""
    return bool(_CLUSTERS.fullmatch(plain_name)) or (
        is_key(plain_name) and not is_topic(plain_name)
    )


def is_category(plain_name: str) -> bool:
    """Whether a column sorts the examples into a few kinds."""
    return is_topic(plain_name) or bool(_CLUSTERS.fullmatch(plain_name))


def is_fold(plain_name: str) -> bool:
    return _FOLDS.fullmatch(plain_name) is not None


def may_number_folds(plain_name: str) -> bool:
    return _NUMBERED_SPLITS.fullmatch(plain_name) is not None


def is_split_flag(plain_name: str) -> bool:
    """Whether yes and no in a column of this name part the training rows from the others."""
    return _SPLIT_FLAGS.fullmatch(plain_name) is not None


def is_split(plain_name: str) -> bool:
    """Whether a column may say which rows a candidate learned from."""
    is_named = _SPLITS.fullmatch(plain_name) is not None
    return (
        is_named or is_split_flag(plain_name) or is_fold(plain_name) or may_number_folds(plain_name)
    )


def is_row_time(plain_name: str) -> bool:
    """Whether a column is named as the time of the row itself, and not as a fact about it."""
    return _ROW_TIMES.fullmatch(plain_name) is not None


def is_period(plain_name: str) -> bool:
    """Whether numbers in a column of this name tell the time."""
    return _PERIODS.fullmatch(plain_name) is not None and not is_birth(plain_name)


def is_birth(plain_name: str) -> bool:
    return _BIRTHS.search(plain_name) is not None


def is_of_a_result(plain_name: str) -> bool:
    if is_question(plain_name) or (
        is_key(plain_name) and plain_name.startswith(("comment", "note"))
    ):
        return False
    return _OF_A_RESULT.search(plain_name) is not None or is_role(plain_name, VALUES, LABELS)


def is_judgement(plain_name: str) -> bool:
    """Whether a column may say what a judge, or a model itself, thought of an answer."""
    return _JUDGEMENTS.search(plain_name) is not None


def is_reply(plain_name: str) -> bool:
    """Whether a column may hold what a model wrote."""
    return _REPLIES.search(plain_name) is not None


def is_reference(plain_name: str) -> bool:
    """Whether a column holds the right answers, which are the same for every candidate."""
    return _REFERENCES.fullmatch(plain_name) is not None


def is_settings(file_name: str) -> bool:
    """Whether a file is named as a run's settings, or as the summary of its results."""
    return _SETTINGS.fullmatch(file_name.lower()) is not None


def split_of(name: str) -> str | None:
    """Whether a name, or a path, speaks of the rows for training or of those for testing.

    >>> split_of("runs/trainset_v2"), split_of("Holdout"), split_of("pretrained")
    ('train', 'test', None)
    """
    words = re.split("[^a-z]+", name.lower())
    if any(map(_TRAINING.fullmatch, words)):
        return "train"
    return "test" if any(map(_TESTING.fullmatch, words)) else None
