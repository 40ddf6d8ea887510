"""Copy the logs in the working folder to another, without details of this machine.

Run it with Inspect's Python: importing Inspect teaches ``zipfile`` to handle Zstandard.
"""

import gzip
import json
import shutil
import sys
import zipfile
from pathlib import Path

import inspect_ai  # noqa: F401

BLANKED = {"traceback", "traceback_ansi", "pretty_env_info", "platform", "arch", "nodeVersion"}
DROPPED = {"revision", "git_hash", "upper_git_hash", "author"}


def scrubbed(value):
    if isinstance(value, dict):
        return {
            k: "" if k in BLANKED else scrubbed(v) for k, v in value.items() if k not in DROPPED
        }
    if isinstance(value, list):
        return [scrubbed(item) for item in value]
    return value.replace(str(Path.cwd()), ".") if isinstance(value, str) else value


def rewritten(data, indent=None):
    return json.dumps(scrubbed(json.loads(data)), indent=indent).encode()


def copy(path, target):
    if path.suffix == ".eval":
        with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w") as new:
            for member in old.infolist():
                new.writestr(member.filename, rewritten(old.read(member)), member.compress_type)
        return
    if path.suffix == ".jsonl":
        data = b"".join(rewritten(line) + b"\n" for line in path.read_bytes().splitlines())
    else:
        data = rewritten(path.read_bytes(), indent=2)
    if path.parts[0] == "lm_eval":
        target.write_bytes(data)
    else:  # These shrink about twenty times.
        Path(f"{target}.gz").write_bytes(gzip.compress(data, mtime=0))


if __name__ == "__main__":
    fixtures = Path(sys.argv[1])
    for tool in ["lm_eval", "inspect", "promptfoo"]:
        shutil.rmtree(fixtures / tool, ignore_errors=True)
        for path in filter(Path.is_file, Path(tool).rglob("*.*")):
            (fixtures / path).parent.mkdir(parents=True, exist_ok=True)
            copy(path, fixtures / path)
