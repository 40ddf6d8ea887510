"""lighteval's details: a Parquet file for each task, with a struct of metrics in each row."""

import re

import polars as pl

from occamkit.reading.exports.runs import Case, Run
from occamkit.reading.formats.parquet import parquet_faults, read_parquet, scan
from occamkit.reading.formats.source import Source
from occamkit.reading.logs.records import as_number, digest

BESIDE = re.compile(r"results_\d{4}-.*\.json")

_NAME = re.compile(r"details_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+)\.parquet")
# The struct of metrics, and columns that come with it: in today's files, and in earlier ones.
_LAYOUTS = {"metric": {"doc", "model_response"}, "metrics": {"example", "full_prompt"}}
_ASKED = ("doc.query", "doc.choices", "doc.gold_index", "example", "choices", "gold", "gold_index")


def read(source: Source) -> Run | None:
    if not (source.head().startswith(b"PAR1") and b"\0" in source.head()):
        return None
    with parquet_faults(source.name):
        schema = scan(source.path.absolute()).collect_schema()
    for struct, others in _LAYOUTS.items():
        if isinstance(kind := schema.get(struct), pl.Struct) and others <= schema.keys():
            fields = [f for f in kind.fields if f.dtype.is_numeric() or f.dtype == pl.Boolean]
            return _run(source, [f"{struct}.{each.name}" for each in fields])
    return None


def _run(source: Source, metrics: list[str]) -> Run:
    """A metric of the whole corpus, such as BLEU, has no number in a row, and is left out."""
    table = read_parquet(source, nested=False, only=[*metrics, *_ASKED, "doc.id"])
    cases = []
    for number, row in enumerate(table.iter_rows(named=True), 1):
        content = digest([str(row.get(key)) for key in _ASKED])
        values = {name: as_number(row[name]) for name in metrics}
        id = str(row.get("doc.id") or content)
        cases.append(Case(id, values, f"{source.name}, row {number}", content=content))
    if not (named := _NAME.fullmatch(source.saved_name)):
        return Run(source.name, cases)
    folder = source.path.absolute().parent
    model = folder.parent.name if folder.name == named["time"] else ""
    return Run(source.name, cases, model, named["time"], named["task"])
