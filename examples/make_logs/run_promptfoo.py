"""Write promptfoo logs into the working folder. ``promptfoo`` must be on the path."""

import json
import shutil
import subprocess
from pathlib import Path

from known import NUMBERS, WRONG

PROMPT = "What is {{n}} + {{n}}?"
TESTS = [{"vars": {"n": n}, "assert": [{"type": "equals", "value": str(2 * n)}]} for n in NUMBERS]
NAMED = [
    {
        "vars": {"n": n},
        "assert": [
            {"type": "equals", "value": str(2 * n), "metric": "right"},
            {"type": "regex", "value": r"^\d$", "metric": "short"},
            {"type": "regex", "value": r"^\d+$", "metric": "short"},
        ],
    }
    for n in NUMBERS
]


def judged(n):
    """The judge is down for the first three tests, and style weighs twice in the even ones."""
    rubric = "The judge is down." if n <= 3 else "It is polite."
    judge = {"type": "llm-rubric", "value": rubric, "provider": "file://judge.js"}
    style = [
        judge | {"metric": "polite", "weight": 2 - n % 2},
        {"type": "regex", "value": r"^\d$", "metric": "short", "weight": 2 - n % 2},
    ]
    right = {"type": "equals", "value": str(2 * n), "metric": "right"}
    return {
        "vars": {"n": n},
        "assert": [right, {"type": "assert-set", "metric": "style", "assert": style}],
    }


def provider(model, **config):
    config["wrong"] = sorted(WRONG[model])
    return {"id": "file://provider.js", "label": model, "config": config}


def run(name, providers, prompts=(PROMPT,), tests=TESTS, flags=()):
    config = {"prompts": prompts, "providers": providers, "tests": tests}
    Path("config.json").write_text(json.dumps(config))
    command = ["promptfoo", "eval", "-c", "config.json", "-o", f"promptfoo/{name}", *flags]
    status = subprocess.run([*command, "--no-cache", "--no-share", "--no-table"]).returncode
    if status not in (0, 100):  # 100 only says that some test failed.
        raise SystemExit(status)


if __name__ == "__main__":
    for script in ["provider.js", "judge.js"]:
        shutil.copy(Path(__file__).with_name(script), ".")
    Path("promptfoo").mkdir()
    run("plain.json", [provider(model) for model in WRONG])
    run("repeat.json", [provider(model) for model in WRONG], flags=["--repeat", "2"])
    run("error.json", [provider("large", crash=4)])
    run("grid.json", [provider("medium"), provider("large")], [PROMPT, "Quick: {{n}} + {{n}}?"])
    run("named.json", [provider("large")], tests=NAMED)
    run("lines.jsonl", [provider("medium"), provider("large")], flags=["--repeat", "2"])
    run("judged.json", [provider("large")], tests=[judged(n) for n in NUMBERS])
    run("first.json", [provider("large")], flags=["--filter-first-n", "8", "--repeat", "2"])
    sample = ["--filter-sample", "8", "--filter-sample-seed", "1"]
    run("sample.json", [provider("large")], flags=sample)
