"""HELM's ``per_instance_stats.json``, with the ``run_spec.json`` that lies beside it."""

import re
from dataclasses import replace

from occamkit.errors import counted
from occamkit.notes import Mend
from occamkit.reading.exports.documents import are_records, document_like
from occamkit.reading.exports.runs import Case, Run
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.records import Record, as_number, field, read_document, record, records

BESIDE = re.compile(
    r"(?:run_specs?|scenario(?:_state)?|stats|(?:input_)?instances|display_\w+)\.json"
)

_START = re.compile(r'\[\s*\{(?s:.*?)"(?:train_trial_index|stats)"\s*:')


def read(source: Source) -> Run | None:
    items = document_like(source, _START)
    if not are_records(items, {"instance_id", "train_trial_index", "stats"}):
        return None
    # An instance has an item for each class of metric, each perturbation and each trial.
    cases: dict[tuple[int, str], Case] = {}
    perturbed = 0
    for number, item in enumerate(items, 1):
        place = f"{source.name}, item {number}"
        if record(item, place).get("perturbation"):
            perturbed += 1
            continue
        id = field(item, "instance_id", str, place)
        key = field(item, "train_trial_index", int, place), id
        earlier = cases.get(key, Case(id, {}, place))
        values, about = _stats(item, place)
        cases[key] = earlier._replace(
            values={**earlier.values, **values}, about={**earlier.about, **about}
        )
    said = f"Left out {counted(perturbed, 'item')} of {source.name} about perturbed instances."
    notes = [Mend("log-perturbed", said)] if perturbed else []
    in_order = [cases[key] for key in sorted(cases, key=lambda key: key[0])]
    return _named(Run(source.name, in_order, notes=notes), source)


def _stats(item: Record, place: str) -> tuple[dict[str, float | None], dict[str, str]]:
    values = {}
    about: dict[str, str] = {}
    for stat in records(item, "stats", place):
        name = field(stat, "name", dict, place)
        if not name.get("perturbation"):
            values[field(name, "name", str, place)] = as_number(stat.get("mean"))
            about |= {key: str(name[key]) for key in ("split", "sub_split") if name.get(key)}
    return values, about


def _named(run: Run, source: Source) -> Run:
    """Every scenario numbers its instances from ``id0``, so only the spec tells them apart."""
    path = source.path.absolute().with_name("run_spec.json")
    if not path.is_file():
        return run
    place = str(source.path.with_name(path.name))
    spec = read_document(Source(place, path))
    scenario, _, settings = field(spec, "name", str, place).partition(":")
    given = field(field(spec, "scenario_spec", dict, place, {}), "args", dict, place, {})
    arguments = ",".join(f"{key}={value}" for key, value in sorted(given.items()))
    model = field(field(spec, "adapter_spec", dict, place, {}), "model", str, place, "")
    own = [each for each in settings.split(",") if each.partition("=")[0] not in {*given, "model"}]
    detail = ",".join(filter(None, [path.parent.parent.name, *own]))
    task = f"{scenario}:{arguments}" if arguments else scenario
    return replace(run, model=model, detail=detail, task=task)
