"""Models as versioned JSON files."""

import hashlib
import json
import math
from pathlib import Path
from types import NoneType
from typing import Any

import msgspec

from occamkit.errors import OccamError, quoted
from occamkit.models.card_model import CardModel
from occamkit.models.data import READER
from occamkit.models.first_format import migrated
from occamkit.models.model import Model
from occamkit.models.splits import Split
from occamkit.models.tree_model import Leaf, Question, TreeModel
from occamkit.reading.features.moments import seconds_of
from occamkit.reading.formats.json_text import parse_json
from occamkit.reading.formats.source import opened
from occamkit.reading.options import ReadOptions
from occamkit.records import to_json
from occamkit.spelling import either
from occamkit.storage import write_files

FORMAT = "occamkit.model/4"
_EARLIER_FORMATS = ("occamkit.model/1", "occamkit.model/2", "occamkit.model/3")
_WRITER = either("A classifier's save", "'occamkit fit --out'")
_QUESTIONS = {
    *(("number", "<=", float), ("boolean", "is", bool), ("text", "is", str), ("text", "in", tuple)),
    *(("ordered", "<=", str), ("date", "before", str), ("time", "before", str)),
}


def model_text(model: Model) -> str:
    # Arrays are matched by position, and tools that reformat JSON may sort an object's keys.
    content = {"format": FORMAT, **to_json(model), "column_order": list(model.columns)}
    return json.dumps({**content, "checksum": _checksum(content)}, indent=1, allow_nan=False) + "\n"


def save_model(model: Model, path: Path) -> None:
    write_files({path: model_text(model)})


def load_model(path: Path) -> Model:
    model, intact = read_model(path)
    if not intact:
        raise OccamError(f"{path} was changed after it was fitted, so its certificate is void.")
    return model


def read_model(path: Path) -> tuple[Model, bool]:
    """The model, and whether it still matches its checksum."""
    with opened(path, ReadOptions()) as source:
        is_json = source.head_text.startswith("{")
        content = parse_json("".join(source.text()), source.name) if is_json else {}
    kind = str(content.get("format"))
    if not kind.startswith("occamkit.model/"):
        raise OccamError(f"{path} is not a model. {_WRITER} writes one.")
    if kind not in (FORMAT, *_EARLIER_FORMATS):
        raise OccamError(
            f"{path} has the format {quoted(kind)}, from a newer occamkit. Upgrade to read it."
        )
    try:
        intact = content.pop("checksum") == _checksum(content)
        return _model(content), intact
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise OccamError(f"{path} is a damaged model: {quoted(error, 120)}.") from None


def _checksum(content: dict[str, Any]) -> str:
    """Shows accidents and edits. It is no signature: only ``verify`` can check the claims."""

    def settled(value: Any) -> Any:  # Tools that reformat JSON may write 2.0 as 2.
        if isinstance(value, dict):
            return {key: settled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [settled(item) for item in value]
        return int(value) if isinstance(value, float) and value.is_integer() else value

    return hashlib.sha256(json.dumps(settled(content), sort_keys=True).encode()).hexdigest()


def _model(content: dict[str, Any]) -> Model:
    """msgspec checks each field's type. What remains is whether the fields agree."""
    columns = {name: content["columns"][name] for name in content["column_order"]}
    content = {**content, "columns": columns}
    model: Model
    if "scorecard" in content:
        model = msgspec.convert(content, CardModel)
    else:
        model = msgspec.convert(content, TreeModel, dec_hook=_node)
        if model.reader == 1 and model.readings is None:
            model = migrated(model)
    if not 1 <= model.reader <= READER or {*(model.readings or ())} != {*columns}:
        raise ValueError("it does not say how its columns were read")
    if model.options.is_scorecard != isinstance(model, CardModel):
        raise ValueError("its options are for another kind of model")
    if not all(map(math.isfinite, (model.certificate.upper, model.bits))):
        raise ValueError("a figure is not a number")
    if model.risks is not None and len(model.risks) != model.parts:
        raise ValueError(f"it lacks the risk of some {model.part}")
    for question in model.questions():
        _check_question(question, model)
    if isinstance(model, CardModel):
        _check_card(model)
    else:
        _check_trees(model)
    return model


def _check_question(question: Split, model: Model) -> None:
    asked = model.columns[question.column], question.test, type(question.value)
    if not (asked in _QUESTIONS or asked[1:] == ("missing", NoneType)):
        raise ValueError(f"the question about {question.column} does not fit the model")
    if asked[:2] == ("ordered", "<="):
        model.reading_of(question.column).levels.index(str(question.value))
    if question.test == "before":
        seconds_of(str(question.value))


def _check_card(model: CardModel) -> None:
    card = model.scorecard
    if len(model.classes) != 2 or model.positive not in model.classes:
        raise ValueError("its scorecard does not fit the classes")
    if not all(term.points > 0 and 0 <= term.rows <= model.rows for term in card.terms):
        raise ValueError("a term lacks sound points")
    if len(card.probabilities) != card.most + 1 or not all(0 < p < 1 for p in card.probabilities):
        raise ValueError("its scorecard lacks sound probabilities")
    if not 0 <= card.cut <= card.most + 1 or [*card.bands] != sorted({0, *map(abs, card.bands)}):
        raise ValueError("its cut or its bands do not fit its points")


def _check_trees(model: TreeModel) -> None:
    if not math.isfinite(model.code_bits):
        raise ValueError("a figure is not a number")
    voters = model.vote.voters if model.vote else ()
    if bool(voters) != bool(model.vote) or bool(voters) != bool(model.options.vote):
        raise ValueError("its options and its vote disagree")
    if not all(0 < each.draws < 2**53 and 0 < each.noise < 1 for each in voters):
        raise ValueError("its voters lack sound weights")
    for tree in model.tree, *(each.tree for each in voters):
        _check_tree(tree, model, model.options.depth)


def _node(_: type, node: dict[str, Any]) -> Question | Leaf:
    if "prediction" in node:
        return msgspec.convert(node, Leaf)
    return msgspec.convert(node, Question, dec_hook=_node)


def _check_tree(node: Question | Leaf, model: TreeModel, depth: int) -> None:
    if isinstance(node, Question):
        if depth == 0:
            raise ValueError(f"the question about {node.column} does not fit the model")
        _check_tree(node.yes, model, depth - 1)
        _check_tree(node.no, model, depth - 1)
        return
    shares = node.probabilities or ()
    classes = len(model.classes)
    if node.prediction not in model.classes or len(node.counts) != classes:
        raise ValueError("a leaf does not fit the classes")
    if len(shares) != classes * model.options.leaf_noise:
        raise ValueError("its options and its leaves disagree")
    if shares and not (min(shares) > 0 and math.isclose(sum(shares), 1)):
        raise ValueError("a leaf lacks sound probabilities")
