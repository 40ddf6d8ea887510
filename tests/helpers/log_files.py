"""The logs in tests/logs, and ways to read and change them."""

import gzip
import io
import json
import shutil
import zipfile
from pathlib import Path

from support import ROOT

from occamkit.reading.formats.source import Source
from occamkit.reading.logs import read_logs
from occamkit.reading.logs.archive import Archive

LOGS = ROOT / "tests" / "logs"
WRONG = {"small": {1, 2, 3, 5, 8, 11}, "medium": {2, 4, 9}, "large": {7}}
LARGE = [float(n != 7) for n in range(1, 13)]
LM_EVAL, INSPECT, PROMPTFOO = LOGS / "lm_eval", LOGS / "inspect", LOGS / "promptfoo"


def files(*paths):
    found = [file for path in paths for file in (sorted(path.rglob("*")) or [path])]
    return [file for file in found if file.is_file()]


def read(*paths, task=None, metric=None, filter=None):
    return read_logs([Source(str(file), file) for file in files(*paths)], task, metric, filter)


def marks(log, candidate=None):
    return [attempt.mark for attempt in log.attempts if candidate in (None, attempt.candidate)]


def noted(log):
    return [note.code for note in log.notes]


def content(path):
    data = path.read_bytes()
    return gzip.decompress(data) if path.suffix == ".gz" else data


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def members(path):
    with path.open("rb") as file:
        archive = Archive(file, path.name)
        names = [m for m in archive.members if "summaries" not in m.filename]
        return {m.filename: archive.parse(m) for m in names}


def zipped(items, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, value in items:
            archive.writestr(name, value if isinstance(value, bytes) else json.dumps(value))
    return buffer.getvalue()


def inspect_log():
    logs = [json.loads(content(path)) for path in files(INSPECT / "json")]
    log = next(log for log in logs if log["eval"]["model"] == "mockllm/large")
    for sample in log["samples"]:
        del sample["events"]
    return log


def promptfoo_log(name="plain"):
    return json.loads(content(PROMPTFOO / f"{name}.json.gz"))


def samples_of(folder, model="large", task="sums"):
    return next((folder / f"toy__{model}").glob(f"samples_{task}_2*"))


def edit_rows(path, change):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    change(rows)
    path.write_text(lines(rows))


def edit_results(folder, change, model="large"):
    path = next((folder / f"toy__{model}").glob("results_*"))
    results = json.loads(path.read_text())
    change(results)
    path.write_text(json.dumps(results, indent=1))


def loaded(path):
    """A JSON log, or the one in a folder."""
    return json.loads(content(files(path)[0]))


def saved(folder, log, name="log.json"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(log))
    return path


def copied(logs, folder):
    return Path(shutil.copytree(logs, folder / logs.name))


def accuracy(found):
    return 1 - found.winner.error


def inspect_part(ids, **config):
    """The log of a run on some of the twelve samples."""
    log = inspect_log()
    log["samples"] = [sample for sample in log["samples"] if sample["id"] in ids]
    log["eval"]["dataset"]["sample_ids"] = list(ids)
    log["eval"]["config"] |= config
    return rescored(log)


def rescored(log):
    """An Inspect log whose header is brought in line with its samples, each C or I."""
    values = [sample["scores"]["match"]["value"] for sample in log["samples"]]
    log["results"]["total_samples"] = len(values)
    log["results"]["scores"][0]["metrics"]["accuracy"]["value"] = values.count("C") / len(values)
    return log


def without_totals(log):
    """A promptfoo log whose results may be changed without contradicting its summary."""
    for prompt in log["results"]["prompts"]:
        del prompt["metrics"]
    return log
