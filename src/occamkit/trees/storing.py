"""Models as versioned JSON files."""

import hashlib
import json
import math
from pathlib import Path
from typing import Any

from occamkit.certificate import Certificate
from occamkit.errors import OccamError, quoted
from occamkit.notes import Note
from occamkit.records import to_json
from occamkit.spelling import either
from occamkit.storage import write_files
from occamkit.tables.formats.json_text import parse_json
from occamkit.tables.formats.source import opened
from occamkit.tables.options import ReadOptions
from occamkit.trees.model import Leaf, Model, Question, TreeVote, TreeVoter
from occamkit.trees.options import TreeOptions

FORMAT = "occamkit.model/1"
_WRITER = either("OccamTreeClassifier.save", "'occamkit fit --out'")
_VALUE_TYPES = {("number", "<="): (int, float), ("boolean", "is"): (bool,), ("text", "is"): (str,)}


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
    if kind != FORMAT:
        raise OccamError(
            f"{path} has the format {quoted(kind)}, from a newer occamkit. Upgrade to read it."
        )
    try:
        intact = content.pop("checksum") == _checksum(content)
        return _model({key: value for key, value in content.items() if key != "format"}), intact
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
    content["columns"] = {name: content["columns"][name] for name in content.pop("column_order")}
    certificate, options = content["certificate"], TreeOptions(**content["options"])
    for number in (
        certificate["upper"],
        *(content[key] for key in ("bits", "code_bits", "offered")),
    ):
        if not math.isfinite(number):
            raise ValueError("a figure is not a number")
    return Model(
        **{
            **content,
            "classes": tuple(content["classes"]),
            "decimal_commas": tuple(content["decimal_commas"]),
            "left_out": dict(content["left_out"]),
            "options": options,
            "certificate": Certificate(**{**certificate, "assumes": tuple(certificate["assumes"])}),
            "tree": _node(content["tree"], content, options.depth),
            "curve": tuple((bits, mistakes) for bits, mistakes in content["curve"]),
            "warnings": tuple(Note(**note) for note in content["warnings"]),
            "vote": _vote(content, options),
        }
    )


def _vote(content: dict[str, Any], options: TreeOptions) -> TreeVote | None:
    vote = content.get("vote")
    if (vote is None) != (options.vote is None):
        raise ValueError("its options and its vote disagree")
    if vote is None:
        return None
    voters = tuple(
        TreeVoter(
            _node(each["tree"], content, options.depth), int(each["draws"]), float(each["noise"])
        )
        for each in vote["voters"]
    )
    if not voters or not all(0 < each.draws < 2**53 and 0 < each.noise < 1 for each in voters):
        raise ValueError("its voters lack sound weights")
    return TreeVote(float(vote["rate"]), voters)


def _probabilities(leaf: dict[str, Any], content: dict[str, Any]) -> tuple[float, ...] | None:
    shares = leaf.get("probabilities")
    if (shares is not None) != content["options"].get("leaf_noise", False):
        raise ValueError("its options and its leaves disagree")
    if shares is None:
        return None
    if (
        len(shares) != len(content["classes"])
        or min(shares) <= 0
        or not math.isclose(sum(shares), 1)
    ):
        raise ValueError("a leaf lacks sound probabilities")
    return tuple(map(float, shares))


def _node(node: dict[str, Any], content: dict[str, Any], depth: int) -> Question | Leaf:
    if "prediction" in node:
        said = content["classes"][content["classes"].index(node["prediction"])]
        return Leaf(said, tuple(node["counts"]), _probabilities(node, content))
    kind, test, value = content["columns"][node["column"]], node["test"], node["value"]
    if depth == 0 or not (test == "missing" or isinstance(value, _VALUE_TYPES[kind, test])):
        raise ValueError(f"the question about {node['column']} does not fit the model")
    yes, no = (_node(node[side], content, depth - 1) for side in ("yes", "no"))
    return Question(node["column"], test, float(value) if test == "<=" else value, yes, no)
